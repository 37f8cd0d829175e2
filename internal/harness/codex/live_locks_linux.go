package codex

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// lockHolders returns the pid that holds each lock that is held. It reads the
// kernel's list, since trying a lock could make Codex fail to take it.
func lockHolders(files map[string]lockFile) map[string]int {
	type lock struct {
		pid    int
		device string
	}
	list, _ := os.ReadFile("/proc/locks")
	byInode := map[string][]lock{}
	for line := range strings.Lines(string(list)) {
		// 1: FLOCK  ADVISORY  WRITE 26280 fe:00:9995327 0 EOF
		if f := strings.Fields(line); len(f) >= 6 && f[1] == "FLOCK" && f[3] == "WRITE" {
			pid, err := strconv.Atoi(f[4])
			if colon := strings.LastIndexByte(f[5], ':'); err == nil && colon > 0 {
				byInode[f[5][colon+1:]] = append(byInode[f[5][colon+1:]], lock{pid, f[5][:colon]})
			}
		}
	}

	holders := map[string]int{}
	for id, file := range files {
		var stat unix.Stat_t
		if unix.Stat(string(file), &stat) != nil {
			continue
		}
		device := fmt.Sprintf("%02x:%02x", unix.Major(stat.Dev), unix.Minor(stat.Dev))
		for _, l := range byInode[strconv.FormatUint(stat.Ino, 10)] {
			// On btrfs and overlays, the list and stat name different devices.
			if l.device == device || file.isOpenIn(l.pid) {
				holders[id] = l.pid
			}
		}
	}
	return holders
}

func (f lockFile) isOpenIn(pid int) bool {
	links, _ := filepath.Glob(fmt.Sprintf("/proc/%d/fd/*", pid))
	return slices.ContainsFunc(links, func(link string) bool {
		target, _ := os.Readlink(link)
		return filepath.Base(target) == filepath.Base(string(f))
	})
}
