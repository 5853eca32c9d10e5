package main

import (
	"context"
	"database/sql"
	"errors"

	_ "modernc.org/sqlite" // the driver, without cgo

	"github.com/odu-ci/odu/surface"
	"github.com/odu-ci/odu/surfaceapp/httpapi"
)

const tables = `
CREATE TABLE IF NOT EXISTS tokens (hash BLOB PRIMARY KEY, user TEXT, role TEXT, expires INTEGER);
CREATE TABLE IF NOT EXISTS jobs (id INTEGER PRIMARY KEY, title TEXT, owner TEXT, status TEXT);`

func openDatabase(path string) (*sql.DB, error) {
	db, err := sql.Open("sqlite", path+"?_pragma=busy_timeout(5000)")
	if err != nil {
		return nil, err
	}
	if _, err := db.Exec(tables); err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return db, nil
}

// A queue writes each change to the database first, so nobody sees what was not saved.
// Its writes take no context: a caller who leaves must not come between the two steps.
type queue struct {
	db   *sql.DB
	live *surface.CollectionState[Job]
}

func newServer(db *sql.DB, tokens *tokens) (*surface.Server, error) {
	srv := surface.NewServer(api)
	q := &queue{db: db, live: jobs.Serve(srv)}
	jobs.ServeView(srv, visible)
	submit.Serve(srv, q.submit)
	cancel.Serve(srv, q.end("cancelled"))
	finish.Serve(srv, q.end("done"))
	revoke.Serve(srv, tokens.revoke)
	whoami.Serve(srv, func(ctx context.Context, _ struct{}) (User, error) { return userFrom(ctx), nil })
	return srv, q.load()
}

func userFrom(ctx context.Context) User {
	user, _ := surface.PrincipalFrom[User](ctx)
	return user
}

// visible is the view: it decides what every face shows of the jobs.
func visible(ctx context.Context, _ string, job Job) bool {
	user := userFrom(ctx)
	return user.Role == operator || job.Owner == user.Name
}

func (q *queue) load() error {
	rows, err := q.db.Query(`SELECT id, title, owner, status FROM jobs`)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		var id string
		var job Job
		if err := rows.Scan(&id, &job.Title, &job.Owner, &job.Status); err != nil {
			return err
		}
		q.live.Put(id, job)
	}
	return rows.Err()
}

func (q *queue) submit(ctx context.Context, in NewJob) (id surface.Key, err error) {
	job := Job{Title: in.Title, Owner: userFrom(ctx).Name, Status: "queued"}
	row := q.db.QueryRow(`INSERT INTO jobs VALUES (NULL, ?, ?, ?) RETURNING id`, job.Title, job.Owner, job.Status)
	if err := row.Scan(&id.Key); err != nil {
		return id, err
	}
	q.live.Put(id.Key, job)
	return id, nil
}

// end returns the handler that takes a job out of the queue with that status.
func (q *queue) end(status string) func(context.Context, surface.Key) (Job, error) {
	return func(ctx context.Context, id surface.Key) (Job, error) {
		return q.live.Update(id.Key, func(job Job, present bool) (Job, error) {
			// A view does not guard a handler of our own, so this one asks it.
			if !present || !visible(ctx, id.Key, job) {
				return Job{}, surface.Refuse(httpapi.CodeNotFound, "there is no job %s", id.Key)
			}
			if job.Status != "queued" {
				return Job{}, surface.Refuse(httpapi.CodeConflict, "job %s is already %s", id.Key, job.Status)
			}
			job.Status = status
			_, err := q.db.Exec(`UPDATE jobs SET status = ? WHERE id = ?`, status, id.Key)
			return job, err
		})
	}
}
