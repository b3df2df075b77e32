// Package badinput holds only tests. They follow each kind of file past its
// decoder: whatever is accepted must also run, be judged and be drawn.
package badinput
