package jepsen

import (
	"encoding/json"
	"errors"
	"io"
	"strconv"
	"strings"
)

type jsonReader struct {
	*source
	tokens *json.Decoder
}

// readJSON takes objects in an array, or one after another as in JSON Lines.
func readJSON(s *source, take sink) error {
	r := jsonReader{source: s, tokens: json.NewDecoder(strings.NewReader(s.text))}
	r.tokens.UseNumber()
	for inArray := false; inArray || strings.TrimLeft(s.text[r.offset():], " \t\n") != ""; {
		token, err := r.token()
		switch {
		case err != nil:
			return err
		case token == json.Delim(']') || token == json.Delim('[') && !inArray:
			inArray = !inArray
			continue
		}
		line := r.line(r.offset())
		event, err := r.value(token, 1)
		if err == nil {
			err = take(line, event)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (r jsonReader) offset() int { return int(r.tokens.InputOffset()) }

func (r jsonReader) token() (json.Token, error) {
	token, err := r.tokens.Token()
	switch {
	case errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF):
		return nil, malformed(r.line(r.offset()), "the JSON ends too soon; is the file cut short?")
	case err != nil:
		return nil, malformed(r.line(r.offset()), "this is not JSON: %v", err)
	}
	return token, nil
}

// value reads the rest of the value that begins with the token.
func (r jsonReader) value(token json.Token, depth int) (v value, err error) {
	if err := r.admit(r.offset(), depth); err != nil {
		return v, err
	}
	switch token := token.(type) {
	case string:
		return value{kind: stringKind, text: token}, nil
	case bool:
		return atom(strconv.FormatBool(token)), nil
	case json.Number:
		// JSON has one kind of number, so 3.0 is 3.
		if whole, fraction, _ := strings.Cut(string(token), "."); strings.Trim(fraction, "0") == "" {
			return atom(whole), nil
		}
		return atom(string(token)), nil
	case json.Delim:
		if v.kind = listKind; token == '{' {
			v.kind = mapKind
		}
		v.items, err = r.items(depth + 1)
	}
	return v, err
}

func (r jsonReader) items(depth int) (items []value, err error) {
	for {
		token, err := r.token()
		if err != nil || token == json.Delim(']') || token == json.Delim('}') {
			return items, err
		}
		item, err := r.value(token, depth)
		if err != nil {
			return nil, err
		}
		items = append(items, item)
	}
}
