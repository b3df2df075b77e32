// Toy is a store of registers. The first member keeps the log, and the others pass every request on to it.
//
//	toy [wrap] BUG SELF FIRST_ADDRESS DATA_DIR
package main

import (
	"errors"
	"fmt"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"net/netip"
	"net/url"
	"os"
	"os/exec"
	"strings"
	"sync"
	"syscall"
)

func main() {
	if os.Args[1] == "wrap" {
		// Like a script that starts the real server, in a session of its own.
		cmd := exec.Command(os.Args[0], os.Args[2:]...)
		cmd.Stdout, cmd.Stderr, cmd.SysProcAttr = os.Stdout, os.Stderr, &syscall.SysProcAttr{Setsid: true}
		log.Fatal(cmd.Run())
	}
	bug, self, first, data := os.Args[1], os.Args[2], os.Args[3], os.Args[4]
	dir, _ := os.Getwd()
	fmt.Printf("user %d:%d, home %s, folder %s, colour %s, size %s\n", os.Getuid(), os.Getgid(), os.Getenv("HOME"), dir, os.Getenv("COLOUR"), os.Getenv("SIZE"))
	restarted := os.Mkdir(data+"/started", 0o700) != nil
	var handler http.Handler = httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: first})
	if self == "n1" {
		handler = newStore(data+"/log", bug)
	}
	mux := http.NewServeMux()
	mux.Handle("/", handler)
	switch {
	case bug == "deaf":
		log.Fatal(http.ListenAndServe("127.0.0.1:7000", mux))
	case bug == "stillborn":
		log.Fatal("no such flag")
	case bug == "follows" && self != "n1":
		mux.HandleFunc("/do", func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusMisdirectedRequest) })
	case bug == "floods" && self == "n2":
		// The harness first reads the log once the run has begun.
		begin := sync.OnceFunc(func() { go flood(first) })
		mux.HandleFunc("/log", func(w http.ResponseWriter, r *http.Request) {
			begin()
			handler.ServeHTTP(w, r)
		})
	case !restarted:
	case bug == "complains":
		for i := range 5000 {
			fmt.Println("line", i)
		}
		fmt.Println("panic: recovered, and linked:", os.Symlink("started", data+"/link"))
	case bug == "aborts":
		log.Fatal(syscall.Kill(0, syscall.SIGKILL))
	case bug == "empties":
		mux.HandleFunc("/log", func(http.ResponseWriter, *http.Request) {})
	case bug == "quits":
		fmt.Println("my files are in a muddle")
		return
	case bug == "sticks":
		mux.HandleFunc("/do", func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
	case bug == "rewrites":
		mux.HandleFunc("/log", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "k0 -1") })
	}
	log.Fatal(http.ListenAndServe(":7000", mux))
}

// flood sends another member more packets than its queue holds.
func flood(member string) {
	conn, err := net.ListenUDP("udp4", nil)
	if err != nil {
		log.Fatal(err)
	}
	to := netip.MustParseAddrPort(member)
	for range 200_000 {
		_, _ = conn.WriteToUDPAddrPort([]byte{0}, to)
	}
}

// mapLog syncs the file's size, so that a power loss can take only what is written through memory.
func mapLog(file *os.File) []byte {
	const size = 1 << 20
	mapped, err := syscall.Mmap(int(file.Fd()), 0, size, syscall.PROT_WRITE, syscall.MAP_SHARED)
	if err := errors.Join(err, file.Truncate(size), file.Sync()); err != nil {
		log.Fatal(err)
	}
	return mapped
}

func newStore(path string, bug string) http.Handler {
	var mu sync.Mutex
	saved, _ := os.ReadFile(path)
	entries := strings.TrimRight(string(saved), "\x00")
	if bug == "forgets" {
		entries = ""
	}
	askedToForget := false
	file, err := os.OpenFile(path, os.O_RDWR|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		log.Fatal(err)
	}
	var mapped []byte
	if strings.HasSuffix(bug, "a mapping") {
		mapped = mapLog(file)
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		mu.Lock()
		defer mu.Unlock()
		if r.URL.Path == "/forget" {
			// Only a second request works.
			if askedToForget {
				entries = ""
			} else {
				w.WriteHeader(http.StatusServiceUnavailable)
			}
			askedToForget = true
			return
		}
		if r.URL.Path == "/log" {
			// Only a final write has such a value.
			if bug != "shrinks" || !strings.Contains(entries, " 2000000") {
				fmt.Fprint(w, entries)
			}
			return
		}
		op, held := strings.Fields(r.FormValue("op")), "0"
		for entry := range strings.Lines(entries) {
			words := strings.Fields(entry)
			if words[0] == op[1] {
				held = words[1]
			}
		}
		if op[0] == "write" || op[0] == "cas" && op[2] == held {
			entry := fmt.Sprintln(op[1], op[len(op)-1])
			entries += entry
			if mapped != nil {
				copy(mapped, entries)
			} else if _, err := file.WriteString(entry); err != nil {
				log.Fatal(err)
			}
			if strings.HasPrefix(bug, "syncs") && file.Sync() != nil && bug != "syncs carelessly" {
				log.Fatal("giving up\npanic: a sync failed")
			}
		}
		fmt.Fprint(w, held)
	})
}
