package api

import "github.com/danielgtaylor/huma/v2"

func (s *Server) unreadRoutes(huma.API) {}
