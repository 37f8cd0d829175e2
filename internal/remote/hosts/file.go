package hosts

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"time"

	"covey/internal/model"
	"covey/internal/sys/safefile"
)

const maxFileSize = 1 << 20

// savedHost is what outlasts the daemon of a host.
type savedHost struct {
	model.AddHostRequest
	SeenAt  *time.Time `json:"seen_at,omitempty"`
	Version string     `json:"version,omitempty"`
}

func load(path string) ([]model.Host, error) {
	data, err := safefile.Read(path, maxFileSize)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	var saved []savedHost
	if err := json.Unmarshal(data, &saved); err != nil {
		return nil, err
	}
	var hosts []model.Host
	names := map[string]bool{}
	for _, host := range saved {
		if err := host.Validate(); err != nil {
			return nil, err
		}
		if names[host.Name] {
			return nil, fmt.Errorf("it has %s twice", host.Name)
		}
		names[host.Name] = true
		hosts = append(hosts, model.Host{Name: host.Name, Destination: host.Destination, Program: host.Program, SeenAt: host.SeenAt, Version: host.Version})
	}
	return hosts, nil
}

func (s *Set) save() error {
	s.saveMu.Lock()
	defer s.saveMu.Unlock()
	saved := []savedHost{}
	for _, host := range s.List() {
		saved = append(saved, savedHost{model.AddHostRequest{Name: host.Name, Destination: host.Destination, Program: host.Program}, host.SeenAt, host.Version})
	}
	data, err := json.MarshalIndent(saved, "", "  ")
	if err != nil {
		return err
	}
	if err := safefile.Replace(s.config.File, append(data, '\n'), nil); err != nil {
		return fmt.Errorf("save the hosts: %w", err)
	}
	return nil
}
