package wire

// An Object builds a JSON object from encoded values. Of two fields with one
// name it keeps the first. Its zero value is empty.
type Object struct {
	names  map[string]bool
	fields []byte
}

// Add adds a field whose value is JSON.
func (o *Object) Add(name string, value []byte) {
	if o.names[name] {
		return
	}
	if o.names == nil {
		o.names = map[string]bool{}
	} else {
		o.fields = append(o.fields, ',')
	}
	o.names[name] = true
	o.fields = Quote(o.fields, name)
	o.fields = append(o.fields, ':')
	o.fields = append(o.fields, value...)
}

// AddText adds a field whose value is a string.
func (o *Object) AddText(name, text string) { o.Add(name, Quote(nil, text)) }

// AddAll adds the fields of a JSON object.
func (o *Object) AddAll(object []byte) {
	Members(object, func(name, value []byte) bool {
		o.Add(string(name), value)
		return true
	})
}

// Len returns the number of fields.
func (o *Object) Len() int { return len(o.names) }

// JSON returns the object.
func (o *Object) JSON() []byte { return []byte("{" + string(o.fields) + "}") }
