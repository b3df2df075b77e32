package campaign

import (
	"os"
	"path/filepath"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/faultline/faultline/harness/internal/testbed"
	"github.com/faultline/faultline/internal/results"
)

func TestASavedCampaignIsOnDisk(t *testing.T) {
	dir := t.TempDir()
	shard := results.Shard{Selection: results.Selection{What: results.WhatCampaign, Of: 1}}
	log := testbed.Must(Open(dir, Options{Protocols: protocols, Shard: shard}))
	check(t, log.Add(result(1)), log.Finish(nil), log.Close())
	for _, name := range []string{logFile, summaryFile} {
		file := testbed.Must(os.Open(filepath.Join(dir, name)))
		defer file.Close()
		var pages unix.Cachestat_t
		if err := unix.Cachestat(uint(file.Fd()), &unix.CachestatRange{}, &pages, 0); err != nil {
			t.Skip("this kernel does not say which pages are unsynced:", err)
		}
		if pages.Dirty+pages.Writeback > 0 {
			t.Errorf("a power cut could lose a part of %s: %+v", name, pages)
		}
	}
}
