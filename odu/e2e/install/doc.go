// Package install checks each way of installing Odu: as an ordinary user, away
// from the checkout. Its tests compile for four platforms, so they have the
// build tag "packages", and scripts/check-release runs them.
package install
