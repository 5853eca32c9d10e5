package tsgen_test

import (
	"fmt"
	"regexp"

	"github.com/odu-ci/odu/surface"
	"github.com/odu-ci/odu/surfaceapp/tsgen"
)

func ExampleModule() {
	type Task struct {
		Title string `json:"title" doc:"What to do."`
		Done  bool   `json:"done,omitzero"`
	}
	todo := surface.New("todo", "1.0")
	tasks := surface.NewCollection[Task](todo, "tasks", "The tasks, by id.")

	module, err := tsgen.Module(surface.Expose(tasks))
	if err != nil {
		panic(err)
	}
	fmt.Println(regexp.MustCompile(`export interface Task [^}]*}`).FindString(module))
	// Output:
	// export interface Task {
	//   /** What to do. */
	//   title: string;
	//   done?: boolean;
	// }
}
