package plan

import (
	"errors"
	"fmt"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/faultline/faultline/internal/tomlfile"
)

// Marshal returns the plan's file.
func Marshal(p *Plan) ([]byte, error) { return toml.Marshal(p) }

// Unmarshal reads a plan's file and validates it.
func Unmarshal(file []byte) (*Plan, error) {
	p := new(Plan)
	err := tomlfile.Decode(file, p)
	switch {
	// A newer format may hold keys that we do not know, so its number is the better message.
	case p.Format > Format:
		return nil, fmt.Errorf("the plan has format %d and this build reads up to %d; use a newer faultline", p.Format, Format)
	case err != nil:
		return nil, err
	case p.Format < 1:
		return nil, errors.New("this is not a plan: it lacks the line \"format = 1\"")
	}
	// No protocol, workload or choice of signatures has a capital letter.
	p.Protocol = strings.ToLower(p.Protocol)
	p.Workload.Name = strings.ToLower(p.Workload.Name)
	p.Crypto = Crypto(strings.ToLower(string(p.Crypto)))
	return p, p.Validate()
}
