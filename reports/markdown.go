package reports

import (
	"io"
	"regexp"
	"strings"
	"text/template"

	"github.com/faultline/faultline/internal/nightly"
)

// WriteMarkdown writes a campaign's summary for the page of a CI job.
func WriteMarkdown(w io.Writer, c *nightly.Campaign) error {
	t, err := template.New("campaign.md").Funcs(template.FuncMap{"text": markdownText, "code": markdownCode, "count": count[int]}).ParseFS(assets, "assets/campaign.md")
	if err != nil {
		return err
	}
	return t.Execute(w, newCampaignPage(c))
}

var markup = regexp.MustCompile("[\\\\`*_\\[\\]<>|&#~$!@]")

// markdownText keeps text on its line, and from being read as markup.
func markdownText(text string) string {
	return markup.ReplaceAllString(strings.Join(strings.Fields(text), " "), `\$0`)
}

// markdownCode indents every line, which unlike a fence nothing in the text can undo.
func markdownCode(text string) string {
	return "    " + strings.NewReplacer("\n", "\n    ", "\r", "\n    ").Replace(text)
}
