package main

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"database/sql"
	"errors"
	"log/slog"
	"net/http"
	"sync"
	"time"

	"github.com/odu-ci/odu/surface"
	"github.com/odu-ci/odu/surfaceapp"
	"github.com/odu-ci/odu/surfaceapp/httpapi"
)

// tokens says who holds a bearer token. The database has only their hashes.
type tokens struct {
	db *sql.DB

	// mu is held from a token's lookup until its caller has a channel, so no revocation falls between.
	mu      sync.Mutex
	revoked map[string]chan struct{} // by user
}

func newTokens(db *sql.DB) *tokens { return &tokens{db: db, revoked: map[string]chan struct{}{}} }

func hash(token string) []byte {
	sum := sha256.Sum256([]byte(token))
	return sum[:]
}

func (t *tokens) issue(ctx context.Context, user User, expires time.Time) (string, error) {
	token := rand.Text()
	_, err := t.db.ExecContext(ctx, `INSERT INTO tokens VALUES (?, ?, ?, ?)`,
		hash(token), user.Name, user.Role, expires.UnixMilli())
	return token, err
}

// policy is the one check in front of the WebSocket, plain HTTP and MCP.
func (t *tokens) policy(r *http.Request) (surface.Caller, *surfaceapp.Denial) {
	t.mu.Lock()
	defer t.mu.Unlock()
	var user User
	var expires int64
	row := t.db.QueryRowContext(r.Context(), `SELECT user, role, expires FROM tokens WHERE hash = ?`,
		hash(surfaceapp.BearerToken(r)))
	err := row.Scan(&user.Name, &user.Role, &expires)
	if errors.Is(err, sql.ErrNoRows) {
		return surface.Caller{}, &surfaceapp.Denial{Status: http.StatusUnauthorized, Message: "send a valid token"}
	}
	if err != nil {
		slog.Error("cannot check a token", "error", err)
		return surface.Caller{}, &surfaceapp.Denial{Status: http.StatusServiceUnavailable, Message: "try again later"}
	}
	if t.revoked[user.Name] == nil {
		t.revoked[user.Name] = make(chan struct{})
	}
	return surface.Caller{
		User: user.Name, Principal: user, Expires: time.UnixMilli(expires), Revoked: t.revoked[user.Name],
	}, nil
}

// revoke deletes a user's tokens, and ends the links that were opened with them.
func (t *tokens) revoke(ctx context.Context, in UserName) (struct{}, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	deleted, err := t.db.ExecContext(context.WithoutCancel(ctx), `DELETE FROM tokens WHERE user = ?`, in.Name)
	if err != nil {
		return struct{}{}, err
	}
	if count, _ := deleted.RowsAffected(); count == 0 { // SQLite always knows
		return struct{}{}, surface.Refuse(httpapi.CodeNotFound, "%s has no tokens", in.Name)
	}
	if revoked := t.revoked[in.Name]; revoked != nil {
		close(revoked)
		delete(t.revoked, in.Name)
	}
	return struct{}{}, nil
}
