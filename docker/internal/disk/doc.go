// Package disk gives a program disk faults, with no privileges and no change to it.
//
// A seccomp filter stops each call that may change or sync a file, and tells the
// Watcher. That saves what the call is about to replace, in an unsynced.Log, and then
// lets the kernel carry it out. A power loss puts the saved bytes and names back.
// A file that is mapped for writing is copied at each sync instead.
package disk
