package cloche

import (
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"reflect"
	"slices"
	"strings"

	"cloche/internal/transport"
)

// A route is a path of the API, in unescaped segments.
type route struct {
	client   *Client
	segments []string
}

func (c *Client) route(segments ...string) route {
	return route{c, []string{"v1"}}.to(segments...)
}

func (r route) to(segments ...string) route {
	return route{r.client, slices.Concat(r.segments, segments)}
}

func (r route) get() *call    { return r.call(http.MethodGet) }
func (r route) put() *call    { return r.call(http.MethodPut) }
func (r route) post() *call   { return r.call(http.MethodPost) }
func (r route) delete() *call { return r.call(http.MethodDelete) }

func (r route) call(method string) *call {
	return &call{
		route:        r,
		method:       method,
		header:       r.client.newHeader(),
		isIdempotent: method == http.MethodGet,
	}
}

// A call is a request in the making. One of the functions in reply.go sends it.
type call struct {
	route
	method     string
	header     http.Header
	parameters url.Values
	parts      []any // Of the JSON body.
	source     io.Reader

	isIdempotent bool // It may be repeated although the node may have got it.
	isDeletion   bool // Such a repeat has succeeded if it finds nothing.
}

// fields are parameters or parts of a body. Those with a zero value are left out, so a zero
// that is to be sent goes behind a pointer.
type fields map[string]any

func (f fields) present() map[string]any {
	present := maps.Clone(f)
	maps.DeleteFunc(present, func(_ string, value any) bool { return reflect.ValueOf(value).IsZero() })
	return present
}

func (f fields) MarshalJSON() ([]byte, error) { return json.Marshal(f.present()) }

// query sets parameters. A []string repeats its name.
func (c *call) query(sets ...fields) *call {
	if c.parameters == nil {
		c.parameters = url.Values{}
	}
	for _, set := range sets {
		for name, value := range set.present() {
			values, isList := value.([]string)
			if !isList {
				values = []string{fmt.Sprint(reflect.Indirect(reflect.ValueOf(value)))}
			}
			c.parameters[name] = values
		}
	}
	return c
}

// body sets a JSON object with the members of all the parts.
func (c *call) body(parts ...any) *call {
	c.parts = parts
	c.header.Set("Content-Type", "application/json")
	return c
}

// upload sets raw bytes, which follow a line with the body if there is one. Nil stands for none.
func (c *call) upload(source io.Reader) *call {
	c.source = source
	c.header.Set("Content-Type", "application/octet-stream")
	return c
}

func (c *call) request() (*transport.Request, error) {
	path := "/" + strings.Join(c.segments, "/")
	if slices.Contains(c.segments, "") {
		return nil, newError(ErrInvalidArgument, "an id or a name is empty in %s", path)
	}
	body, err := encodeParts(c.parts)
	if err != nil {
		return nil, newError(ErrInvalidArgument, "%v", err).because(err)
	}

	target := &url.URL{Scheme: c.client.scheme, Host: c.client.host, Path: path}
	for _, segment := range c.segments {
		target.RawPath += "/" + url.PathEscape(segment)
	}
	// A plus sign means a space only by the convention of forms.
	target.RawQuery = strings.ReplaceAll(c.parameters.Encode(), "+", "%20")

	request := &transport.Request{Method: c.method, URL: target, Header: c.header, Body: body}
	if c.source != nil {
		request.Upload = transport.NewUpload(c.source)
	}
	return request, nil
}

func encodeParts(parts []any) ([]byte, error) {
	if len(parts) == 0 {
		return nil, nil
	}

	var members []string
	for _, part := range parts {
		object, err := encode(part)
		switch {
		case err != nil:
			return nil, err
		case string(object) == "null", string(object) == "{}":
		case object[0] == '{':
			members = append(members, string(object[1:len(object)-1]))
		default:
			return nil, fmt.Errorf("a %T is not a JSON object", part)
		}
	}
	return []byte("{" + strings.Join(members, ",") + "}\n"), nil
}

// labelPairs gives the values of the parameter "label".
func labelPairs(labels map[string]string) []string {
	var pairs []string
	for _, name := range slices.Sorted(maps.Keys(labels)) {
		pairs = append(pairs, name+"="+labels[name])
	}
	return pairs
}

// unless gives the value of a parameter that is true by default.
func unless(isOff bool) string {
	if isOff {
		return "false"
	}
	return ""
}
