package server

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"slices"
	"time"

	"halfspan/workflows/limits"
)

// A stamp stands for the content of some files, or for why they cannot be read.
type stamp [sha256.Size]byte

func stampOf(paths ...string) stamp {
	hash := sha256.New()
	for _, path := range paths {
		data, err := os.ReadFile(path)
		_, _ = fmt.Fprintln(hash, sha256.Sum256(data), err) // A hash never fails.
	}
	return stamp(hash.Sum(nil))
}

// A source is files that are loaded together, and again when they have changed and settled.
type source struct {
	paths  []string
	loaded stamp
	// load reads the files. Its apply puts them in force, and is retried if it fails.
	load  func() (apply func(context.Context) error, err error)
	asked chan struct{}
}

func (s *source) watch(ctx context.Context, log *slog.Logger) {
	ticker := time.NewTicker(limits.FilePoll)
	defer ticker.Stop()
	seen, since, reported := s.loaded, time.Now(), ""
	for {
		select {
		case <-ctx.Done():
			return
		case <-s.asked:
			s.loaded, reported = stamp{}, ""
		case <-ticker.C:
		}
		if now := stampOf(s.paths...); now != seen {
			seen, since, reported = now, time.Now(), ""
		}
		if seen == s.loaded || time.Since(since) < limits.FileSettle {
			continue
		}
		err := s.reload(ctx, seen)
		if err == nil {
			log.Info("reloaded", "file", s.paths[0])
		} else if err.Error() != reported && ctx.Err() == nil {
			reported = err.Error()
			log.Error("not reloaded; what was loaded before stays in force", "file", s.paths[0], "error", err)
		}
		since = time.Now()
	}
}

func (s *source) reload(ctx context.Context, settled stamp) error {
	apply, err := s.load()
	if slices.ContainsFunc(s.paths, openForWriting) || stampOf(s.paths...) != settled {
		return errors.New("a program is still writing it: it is loaded once that has finished")
	}
	if err == nil {
		if err := apply(ctx); err != nil {
			return err
		}
	}
	s.loaded = settled
	return err
}
