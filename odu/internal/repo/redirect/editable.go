package redirect

import "regexp"

// Editable is what is known of the editable Python installs of a checkout.
type Editable struct {
	// Redirected says that one leads to the workspace, as long as Python reads our entry of PYTHONPATH.
	Redirected bool
	// Stuck says that one cannot be led there, as it builds the checkout when it is imported.
	Stuck bool
}

// losesPythonPath finds an assignment or a removal of PYTHONPATH, and Python's options -I and -E.
var losesPythonPath = regexp.MustCompile(`PYTHONPATH|\benv +-i\b|python[\d.]*\S*( +-\w+)* +-[a-zA-Z]*[IE]`)

// MayReachCheckout reports whether recipes with this source may import the checkout's files.
func (e Editable) MayReachCheckout(source string) bool {
	return e.Stuck || e.Redirected && losesPythonPath.MatchString(source)
}
