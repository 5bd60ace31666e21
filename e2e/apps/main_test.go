package apps_test

import (
	"testing"

	"halfspan/e2e/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }
