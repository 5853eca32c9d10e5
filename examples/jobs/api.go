package main

import "github.com/odu-ci/odu/surface"

// A User is who holds a token. It is the principal of each call.
type User struct {
	Name string `json:"name"`
	Role Role   `json:"role"`
}

// A Role says what a user may do.
type Role string

const (
	member   Role = "member"   // submits jobs, and sees their own
	operator Role = "operator" // sees and finishes all jobs, and revokes tokens
)

// Enum lists the roles, for the schema.
func (Role) Enum() []string { return []string{string(member), string(operator)} }

// A Job is one piece of work in the queue.
type Job struct {
	Title  string `json:"title"`
	Owner  string `json:"owner"`
	Status string `json:"status" jsonschema:"enum=queued,enum=done,enum=cancelled"`
}

// NewJob is the input of job.submit.
type NewJob struct {
	Title string `json:"title" doc:"What is to be done." jsonschema:"minLength=1,maxLength=200"`
}

// UserName is the input of user.revoke.
type UserName struct {
	Name string `json:"name" doc:"The user."`
}

var (
	api  = surface.New("jobs", "1.0")
	jobs = surface.NewCollection[Job](api, "jobs", "The jobs that you may see, by id.")

	whoami = surface.NewProcedure[struct{}, User](api, "whoami", "Say whose token this is.", surface.ReadOnly())
	submit = surface.NewProcedure[NewJob, surface.Key](api, "job.submit", "Add a job to the queue.")
	cancel = surface.NewProcedure[surface.Key, Job](api, "job.cancel", "Take a queued job back.")
	finish = surface.NewProcedure[surface.Key, Job](api, "job.finish", "Mark a queued job as done.")
	revoke = surface.NewProcedure[UserName, struct{}](api, "user.revoke", "End all of a user's tokens at once.")

	forMembers   = surface.Expose(jobs, whoami, submit, cancel)
	forOperators = forMembers.With(finish, revoke)
)

func exposureFor(caller surface.Caller) *surface.Exposure {
	if user, _ := caller.Principal.(User); user.Role == operator {
		return forOperators
	}
	return forMembers
}
