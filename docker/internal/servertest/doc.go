// Package servertest holds only tests, which run the whole command line on a toy server with planted bugs.
package servertest
