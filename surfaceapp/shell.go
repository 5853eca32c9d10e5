package surfaceapp

import (
	"bytes"
	"compress/gzip"
	"html"
	"io/fs"
	"mime"
	"net/http"
	"path"
	"strconv"
	"strings"
	"sync"
)

// shellPolicy lets a page load its own files and dial its own origin, and
// nothing else. Images may be data URLs so that a page can draw its tab icon.
const shellPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; " +
	"font-src 'self'; connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"

// Shell serves a built single-page app: index.html and, under assets/, files
// whose names carry a hash of their content, as bundlers write them.
//
// Assets are cached for good, and a missing one is a 404. Any other path that
// names no file gets index.html, so deep links work. That page is never cached,
// and carries buildID in <meta name="surface-build">, by which the browser
// client notices that the server has been replaced.
//
// Each file is read and compressed once, when first asked for, so files must
// not change afterwards. The handler is safe for concurrent use.
func Shell(files fs.FS, buildID string) http.Handler {
	return &shell{files: files, buildID: buildID, loaded: map[string]*shellFile{}}
}

type shell struct {
	files   fs.FS
	buildID string

	mu     sync.Mutex
	loaded map[string]*shellFile
}

type shellFile struct {
	contentType    string
	plain, gzipped []byte
}

const shellIndex = "index.html"

func (s *shell) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	h := w.Header()
	h.Set("Content-Security-Policy", shellPolicy)
	h.Set("X-Content-Type-Options", "nosniff")
	h.Set("Referrer-Policy", "no-referrer")
	h.Set("Cache-Control", "no-store")
	if r.Method != http.MethodGet && r.Method != http.MethodHead {
		h.Set("Allow", "GET, HEAD")
		http.Error(w, "method not allowed", http.StatusMethodNotAllowed)
		return
	}

	name := strings.TrimPrefix(path.Clean(r.URL.Path), "/")
	asset := strings.HasPrefix(name, "assets/")
	file, err := s.load(name)
	if err != nil && !asset {
		file, err = s.load(shellIndex)
	}
	if err != nil {
		http.NotFound(w, r)
		return
	}
	if asset {
		h.Set("Cache-Control", "public, max-age=31536000, immutable")
	}

	body := file.plain
	h.Add("Vary", "Accept-Encoding")
	if len(file.gzipped) < len(body) && acceptsGzip(r) {
		h.Set("Content-Encoding", "gzip")
		body = file.gzipped
	}
	h.Set("Content-Type", file.contentType)
	h.Set("Content-Length", strconv.Itoa(len(body)))
	_, _ = w.Write(body) // a browser that has left needs no answer
}

func (s *shell) load(name string) (*shellFile, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if file := s.loaded[name]; file != nil {
		return file, nil
	}
	data, err := fs.ReadFile(s.files, name)
	if err != nil {
		return nil, err
	}
	if name == shellIndex {
		meta := `<meta name="surface-build" content="` + html.EscapeString(s.buildID) + `">`
		data = bytes.Replace(data, []byte("</head>"), []byte(meta+"</head>"), 1)
	}

	var packed bytes.Buffer
	zw := gzip.NewWriter(&packed)
	_, _ = zw.Write(data) // a bytes.Buffer takes every write
	_ = zw.Close()

	file := &shellFile{contentType: mime.TypeByExtension(path.Ext(name)), plain: data, gzipped: packed.Bytes()}
	if file.contentType == "" {
		file.contentType = "application/octet-stream"
	}
	s.loaded[name] = file
	return file, nil
}

func acceptsGzip(r *http.Request) bool {
	for coding := range strings.SplitSeq(r.Header.Get("Accept-Encoding"), ",") {
		if name, params, _ := mime.ParseMediaType(coding); name == "gzip" {
			q, err := strconv.ParseFloat(params["q"], 64)
			return err != nil || q > 0
		}
	}
	return false
}
