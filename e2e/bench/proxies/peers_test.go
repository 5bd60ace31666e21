//go:build bench

package proxies_test

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgxpool"

	"halfspan/e2e/rig"
	"halfspan/guardian/protocol"
	"halfspan/store/storetest"
)

// launch runs a server on a configuration file, in which ADDR stands for a free address and DIR for its folder.
func launch(t *testing.T, name, config string, command ...string) (address string) {
	t.Helper()
	dir := t.TempDir()
	address = rig.FreeAddress(t)
	fill := strings.NewReplacer("ADDR", address, "DIR", dir, "PORT", address[strings.LastIndex(address, ":"):]).Replace
	rig.Must(t, os.WriteFile(filepath.Join(dir, name), []byte(fill(config)), 0o600))
	for i := range command {
		command[i] = fill(command[i])
	}
	cmd := exec.Command(command[0], command[1:]...)
	cmd.Env = append(os.Environ(), "XDG_CONFIG_HOME="+dir, "XDG_DATA_HOME="+dir)
	rig.Must(t, cmd.Start())
	t.Cleanup(func() {
		rig.Must(t, cmd.Process.Signal(os.Interrupt))
		_ = cmd.Wait() // It was interrupted.
	})
	rig.Eventually(t, command[0]+" answers", func() bool {
		response, err := http.Get("http://" + address)
		return err == nil && response.Body.Close() == nil && response.StatusCode != http.StatusNotFound
	})
	return address
}

func nginx(t *testing.T, workers, upstreams, locations string) string {
	config := fmt.Sprintf(`daemon off; pid DIR/pid; error_log stderr crit; worker_processes %s; events { worker_connections 4096; }
		http { access_log off; keepalive_requests 10000000; %s
			client_body_temp_path DIR; proxy_temp_path DIR; fastcgi_temp_path DIR; uwsgi_temp_path DIR; scgi_temp_path DIR;
			server { listen ADDR; proxy_http_version 1.1; %s } }`, workers, upstreams, locations)
	return launch(t, "nginx.conf", config, "nginx", "-e", "stderr", "-c", "DIR/nginx.conf")
}

// application answers every request with 1 kB.
func application(t *testing.T) string {
	return nginx(t, "1", "", `location / { return 200 "`+strings.Repeat("x", 1000)+`"; }`)
}

func nginxWithService(t *testing.T, app, service string) string {
	const pooled = "upstream %s { server %s; keepalive 128; keepalive_requests 10000000; }"
	return nginx(t, "auto", fmt.Sprintf(pooled, "app", app)+fmt.Sprintf(pooled, "service", service), `
		location / { auth_request /check; proxy_set_header Connection ""; proxy_pass http://app; }
		location = /check { internal; proxy_pass_request_body off; proxy_set_header Content-Length ""; proxy_set_header Connection ""; proxy_pass http://service; }`)
}

const caddyPool = "transport http {\nkeepalive_idle_conns_per_host 512\n}\n"

// caddy forwards each request that passes the check, if one is given.
func caddy(t *testing.T, app, check string) string {
	config := "{\nadmin off\nauto_https off\n}\nhttp://PORT {\nbind 127.0.0.1\nroute {\n" + check + "reverse_proxy " + app + " {\n" + caddyPool + "}\n}\n}\n"
	return launch(t, "Caddyfile", config, "caddy", "run", "--config", "DIR/Caddyfile")
}

func forwardAuth(service, path string) string {
	return "forward_auth " + service + " {\nuri " + path + "\n" + caddyPool + "}\n"
}

// caddyWithOPA has OPA decide in its own authorization policy, since only there does a denial set the status.
func caddyWithOPA(t *testing.T, app string) string {
	const policy = `package system.authz
		default allow := false
		allow if { input.identity == "agent"; input.headers["X-Forwarded-Method"] == ["POST"]; input.headers["X-Forwarded-Uri"] == ["/write"] }`
	opa := launch(t, "policy.rego", policy, "opa", "run", "--server", "--addr", "ADDR", "--log-level", "error", "--skip-version-check",
		"--authentication", "token", "--authorization", "basic", "DIR/policy.rego")
	address := caddy(t, app, forwardAuth(opa, "/v1/data/none"))
	response, err := http.Post("http://"+address+"/write", "application/json", nil)
	rig.Must(t, err)
	defer response.Body.Close()
	if response.StatusCode != http.StatusUnauthorized {
		t.Fatalf("a write with no token got %s", response.Status)
	}
	return address
}

func traefik(t *testing.T, app string) string {
	config := `http: {routers: {all: {rule: "PathPrefix(` + "`/`" + `)", service: app}}, services: {app: {loadBalancer: {servers: [{url: "http://` + app + `"}]}}}}`
	return launch(t, "routes.yaml", config, "traefik", "--entrypoints.web.address=ADDR", "--providers.file.filename=DIR/routes.yaml",
		"--global.checknewversion=false", "--global.sendanonymoususage=false")
}

// A rowService passes a request if it can consume the row that its permit names, in one durable statement.
type rowService struct {
	t       *testing.T
	address string
	pool    *pgxpool.Pool
}

func startRowService(t *testing.T) *rowService {
	config, err := pgxpool.ParseConfig(storetest.URL(t))
	rig.Must(t, err)
	config.MaxConns = 16
	s := &rowService{t: t}
	s.pool, err = pgxpool.NewWithConfig(t.Context(), config)
	rig.Must(t, err)
	t.Cleanup(s.pool.Close)
	_, err = s.pool.Exec(t.Context(), `CREATE TABLE permits (id text PRIMARY KEY, used boolean NOT NULL DEFAULT false)`)
	rig.Must(t, err)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if s.consume(r.Header.Get(protocol.PermitHeader)) != nil {
			w.WriteHeader(http.StatusForbidden)
		}
	}))
	t.Cleanup(server.Close)
	s.address = server.Listener.Addr().String()
	return s
}

func (s *rowService) consume(permit string) error {
	tag, err := s.pool.Exec(s.t.Context(), `UPDATE permits SET used = true WHERE id = $1 AND NOT used`, permit)
	if err == nil && tag.RowsAffected() != 1 {
		return errors.New("no such unused permit")
	}
	return err
}

func (s *rowService) issue(n int) (issued []write) {
	var permits []string
	rig.Must(s.t, s.pool.QueryRow(s.t.Context(), `WITH new AS (INSERT INTO permits SELECT gen_random_uuid() FROM generate_series(1, $1::int) RETURNING id)
		SELECT array_agg(id) FROM new`, n).Scan(&permits))
	for _, permit := range permits {
		issued = append(issued, write{permit, newBody()})
	}
	return issued
}
