package history

import (
	"slices"
	"sync"
	"syscall"

	"github.com/go-json-experiment/json"
)

var buffers = sync.Pool{New: func() any { return new([]byte) }}

// readJSON is durable.ReadJSON for the small files that are read once for every
// run. It makes four system calls, where an os.File makes ten.
func readJSON(path string, value any) error {
	fd, err := syscall.Open(path, syscall.O_RDONLY|syscall.O_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer syscall.Close(fd)
	buffer := buffers.Get().(*[]byte)
	defer buffers.Put(buffer)
	for data := (*buffer)[:0]; ; {
		data = slices.Grow(data, 4096)
		n, err := syscall.Read(fd, data[len(data):cap(data)])
		if err != nil {
			return err
		}
		if data = data[:len(data)+n]; n == 0 {
			*buffer = data
			return json.Unmarshal(data, value)
		}
	}
}
