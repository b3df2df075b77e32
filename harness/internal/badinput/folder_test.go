package badinput

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"testing"

	"github.com/faultline/faultline/harness/finding"
	"github.com/faultline/faultline/harness/internal/campaign"
	"github.com/faultline/faultline/harness/internal/folder"
	"github.com/faultline/faultline/harness/internal/runindex"
	"github.com/faultline/faultline/harness/internal/shrink"
	"github.com/faultline/faultline/harness/internal/testbed"
	"github.com/faultline/faultline/harness/record"
	"github.com/faultline/faultline/internal/eventcodec"
	"github.com/faultline/faultline/internal/results"
	"github.com/faultline/faultline/reports"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func reloaded(t *testing.T, rec *record.Record) (*record.Record, error) {
	dir := t.TempDir()
	must(t, folder.SaveRecord(dir, rec))
	return folder.LoadRecord(dir)
}

func sampleRecords() (records []*record.Record) {
	for _, text := range slices.Concat(scenarios[:2], scenarios[4:]) {
		records = append(records, testbed.Simulate(testbed.Must(planOf([]byte(text), 1))))
	}
	return records
}

// useRecord does with a record that was accepted what check, export, replay and shrink do.
func useRecord(t *testing.T, rec *record.Record) {
	present(t, rec)
	if testbed.Harness.Validate(rec.Plan) != nil {
		return
	}
	for i := range rec.Trace {
		rec.Trace[i].Describe(rec.Plan, func(record.Event) string { return "" })
	}
	_, _ = shrink.Judge(testbed.Harness, rec) // Here and below, any error is a fair answer.
	if player, err := testbed.Harness.Player(rec); err == nil {
		if divergence, _ := player.Verify(t.Context()); divergence != nil {
			divergence.Finding(rec.Plan)
		}
	}
}

// FuzzTrace writes over the encoding of one event of a kind, and saves the folder with a manifest that fits.
func FuzzTrace(f *testing.F) {
	records := sampleRecords()
	for i := range records {
		for _, kind := range []record.Kind{record.Decide, record.Invoke, record.Complete, record.Send} {
			f.Add(uint8(i), uint8(kind), uint16(3), uint8(0), []byte{byte(kind)})
		}
	}
	f.Fuzz(func(t *testing.T, sample, kind uint8, nth uint16, offset uint8, patch []byte) {
		rec := *records[int(sample)%len(records)]
		var places []int
		for i := range rec.Trace {
			if rec.Trace[i].Kind == record.Kind(kind) {
				places = append(places, i)
			}
		}
		at := int(nth) % len(rec.Trace)
		if len(places) > 0 {
			at = places[int(nth)%len(places)]
		}
		encoded := eventcodec.Append(nil, rec.Trace[at:at+1])
		copy(encoded[int(offset)%len(encoded):], patch)
		events, _ := eventcodec.Decode(nil, encoded) // Losing the event is damage too.
		rec.Trace = slices.Concat(rec.Trace[:at], events, rec.Trace[at+1:])
		if loaded, err := reloaded(t, &rec); err == nil {
			useRecord(t, loaded)
		}
	})
}

var recordFiles = []string{"record.json", "plan.toml", "trace.zst"}

// FuzzRunFolder replaces one file of a record, and makes the manifest fit.
func FuzzRunFolder(f *testing.F) {
	var samples [][][]byte
	for i, rec := range sampleRecords() {
		dir := f.TempDir()
		must(f, folder.SaveRecord(dir, rec))
		samples = append(samples, nil)
		for j, name := range recordFiles {
			samples[i] = append(samples[i], testbed.Must(os.ReadFile(filepath.Join(dir, name))))
			f.Add(uint8(i), uint8(j), string(samples[i][j]), uint8(0), uint8(0))
		}
	}
	f.Fuzz(func(t *testing.T, sample, file uint8, text string, place, choice uint8) {
		dir, files := t.TempDir(), slices.Clone(samples[int(sample)%len(samples)])
		files[int(file)%len(files)] = withExtreme(text, place, choice)
		var manifest []byte
		for i, name := range recordFiles {
			must(t, os.WriteFile(filepath.Join(dir, name), files[i], 0o666))
			manifest = fmt.Appendf(manifest, "%x  %s\n", sha256.Sum256(files[i]), name)
		}
		must(t, os.WriteFile(filepath.Join(dir, "manifest.sha256"), manifest, 0o666))
		if rec, err := folder.LoadRecord(dir); err == nil {
			useRecord(t, rec)
		}
	})
}

var checksumField = regexp.MustCompile(`\n  "checksum": "\w+",`)

// FuzzCampaignFolder replaces one file of a sweep's output, and gives it a checksum that holds.
func FuzzCampaignFolder(f *testing.F) {
	out := f.TempDir()
	options := campaign.Options{Protocols: testbed.Protocols, Resume: true, Shard: results.Shard{Selection: results.Selection{Of: 1}}}
	book := testbed.Must(campaign.Open(filepath.Join(out, "sweep"), options))
	_, run := testbed.Run(testbed.Must(planOf([]byte(scenarios[4]), 1)))
	run.Expect, run.Dir = "", testbed.Must(folder.Create(out, "run"))
	for _, err := range []error{folder.SaveResult(&run), book.Add(campaign.ResultOf(&run)), book.Finish(nil), book.Close()} {
		must(f, err)
	}
	files := []string{"sweep/campaign.json", "sweep/runs.jsonl", filepath.Base(run.Dir) + "/result.json"}
	for i, name := range files {
		text := testbed.Must(os.ReadFile(filepath.Join(out, name)))
		f.Add(uint8(i), checksumField.ReplaceAllString(string(text), ""), uint8(0), uint8(0))
	}
	f.Fuzz(func(t *testing.T, file uint8, text string, place, choice uint8) {
		dir, report := t.TempDir(), t.TempDir()
		must(t, os.CopyFS(dir, os.DirFS(out)))
		name := files[int(file)%len(files)]
		content := withExtreme(text, place, choice)
		if filepath.Ext(name) == ".json" && len(content) > 0 {
			content = folder.AddChecksum(content, nil)
		}
		must(t, os.WriteFile(filepath.Join(dir, name), content, 0o666))
		testbed.Must(runindex.Save(dir))
		if merged, err := campaign.Merge([]string{dir}, report, testbed.Protocols); err == nil && merged.Write(report) == nil {
			merged.Compare("itself", merged.Summary)
			must(t, draw(&merged.Campaign))
		}
		if book, err := campaign.Open(filepath.Join(dir, "sweep"), options); err == nil {
			defer book.Close()
			must(t, book.Add(campaign.ResultOf(&finding.Run{Verdict: finding.Pass})))
			must(t, book.Add(campaign.ResultOf(&run)))
			must(t, book.View(draw))
		}
	})
}

func draw(c *results.Campaign) error {
	return errors.Join(reports.WriteCampaign(io.Discard, c), reports.WriteJUnit(io.Discard, c), reports.WriteMarkdown(io.Discard, c))
}
