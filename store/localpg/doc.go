// Package localpg runs a private PostgreSQL from the binaries installed on this machine.
//
// The cluster lives in the folder "postgres" of a data folder and listens only on a Unix socket
// inside it, so whoever cannot read the data cannot connect. One process at a time hosts it. Any
// other that starts on the same folder is a guest: it uses the host's server, never stops it, and
// becomes the host if the host leaves first. A server that crashes is started again.
package localpg
