package campaign

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/faultline/faultline/harness/finding"
	"github.com/faultline/faultline/harness/internal/registry"
)

// Merger sums up campaign folders, output folders and run folders.
type Merger struct {
	*Summary
	protocols registry.List
	// logs are the parts of the merged log, and loose the runs that are in none of them.
	logs  []logPart
	loose []Result
	// read holds the real path of each folder that was counted.
	read map[string]bool
}

// Merge reads the folders, and all such folders within them. Out is where the
// report will go, if anywhere: an earlier one there is no part of the new one.
func Merge(dirs []string, out string, protocols registry.List) (*Merger, error) {
	m := &Merger{Summary: newSummary(), protocols: protocols, read: map[string]bool{}}
	m.merged = true
	found, err := findFolders(dirs, out)
	if err != nil {
		return nil, err
	}
	for _, dir := range found.campaigns {
		if err := m.addCampaign(dir); err != nil {
			return nil, err
		}
	}
	if err := m.addRuns(found.runs); err != nil {
		return nil, err
	}
	// A merged report among its own parts would count them twice, but without them its failures must not be lost.
	m.Conclude()
	if found.failedReport != "" && m.Verdict.Severity() < finding.Error.Severity() {
		lost := unreadable(found.failedReport, "is a report of failures that are not in these folders; pass it as an argument to count them")
		err = m.addRuns([]finding.Run{lost})
	}
	return m, err
}

func (m *Merger) addCampaign(dir string) error {
	if m.read[dir] {
		return nil
	}
	m.read[dir] = true
	s, err := load(dir)
	if err != nil {
		return err
	}
	for _, shard := range s.Shards {
		// A whole sweep that was made again is simply more runs.
		if slices.Contains(m.Shards, shard) || shard.Of > 1 && m.hasShard(shard.Selection, shard.Index) {
			return fmt.Errorf("%s is there twice, the second time in %s; name only one of them", describe(shard), dir)
		}
	}
	for _, g := range s.Groups {
		for _, path := range foldersOf(g) {
			*path = filepath.Join(dir, *path)
		}
	}
	m.merge(s.Summary)
	corpus, note := loadCorpus(dir)
	m.corpora = append(m.corpora, corpus)
	if note != "" {
		m.corpusNotes = append(m.corpusNotes, note)
		m.addNote(note)
	}
	m.logs = append(m.logs, s.coveredLog(dir))
	return nil
}

// Compare also takes the baseline's corpus in, which shards that were not given it have lost.
func (m *Merger) Compare(name string, earlier *Summary) {
	m.Summary.Compare(name, earlier)
	m.corpora = append(m.corpora, earlier.corpora...)
}

// addRuns counts the run folders that no sweep has counted, and offers all as examples.
func (m *Merger) addRuns(runs []finding.Run) error {
	if len(runs) == 0 {
		return nil
	}
	for _, log := range m.logs {
		// A sweep's folder lies beside those of its runs.
		out := filepath.Dir(filepath.Dir(log.path))
		err := log.scan(func(text []byte) error {
			var l line
			err := json.Unmarshal(text, &l)
			if l.Folder != "" {
				m.read[filepath.Join(out, l.Folder)] = true
			}
			return err
		})
		if err != nil {
			return err
		}
	}
	for _, run := range runs {
		if run.Shrunk != "" {
			m.read[filepath.Join(filepath.Dir(run.Dir), filepath.Base(run.Shrunk))] = true
		}
	}
	for i := range runs {
		r := ResultOf(&runs[i])
		if r.Dir == "" || !m.read[r.Dir] {
			m.read[r.Dir] = true
			m.Add(r, m.protocols)
			m.loose = append(m.loose, r)
		}
	}
	for i := range runs {
		m.offerExample(ResultOf(&runs[i]), func(dir string) string { return dir })
	}
	return nil
}
