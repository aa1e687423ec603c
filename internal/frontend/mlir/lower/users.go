package lower

import "github.com/eyrie-ml/eyrie/internal/frontend/mlir/syntax"

// OnlyUser returns the site of the one op that uses the op's one result, for its name and attributes, or else nil.
// It is a hint for choosing between ways to compute the same.
func (s *Site) OnlyUser() *Site {
	if s.scope.block == nil || len(s.Op.Results) != 1 {
		return nil
	}
	if s.scope.users == nil {
		s.scope.users = map[string][]*syntax.Op{}
		for _, op := range s.scope.block.Ops {
			for _, use := range op.Operands {
				s.scope.users[use.Name] = append(s.scope.users[use.Name], op)
			}
		}
	}
	users, at := s.scope.users[s.Op.Results[0].Name], *s
	if len(users) != 1 {
		return nil
	}
	at.Op, at.Operands = users[0], nil
	return &at
}
