package config

import (
	"errors"

	"covey/internal/model"
)

type Editor struct {
	Loader Loader
	Env    model.Env
	Dir    string
}

type Saved struct {
	Path, Hash, Summary string
	Trusted             bool
}

func (Editor) Create(model.NewAgent) (Saved, error)          { return Saved{}, errors.ErrUnsupported }
func (Editor) Change(string, model.AgentEdit) (Saved, error) { return Saved{}, errors.ErrUnsupported }
func (Editor) Delete(string, string) (Saved, error)          { return Saved{}, errors.ErrUnsupported }
func (*Settings) Definition(string) model.Definition         { return model.Definition{} }
