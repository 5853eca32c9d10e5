// Package agent is Odu's face for coding agents: the service's /mcp handler, the
// stdio bridge with its checkout-scoped tools, and the skill. It has no
// authority of its own, and reaches runs only through package api.
package agent
