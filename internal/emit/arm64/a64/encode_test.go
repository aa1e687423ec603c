package a64

import (
	"bytes"
	"debug/elf"
	"errors"
	"fmt"
	"math/rand/v2"
	"os/exec"
	"strconv"
	"strings"
	"testing"

	"github.com/eyrie-ml/eyrie/internal/testenv"
)

// assemble returns what LLVM makes of the source, which may use only ARMv8.0-A.
func assemble(t *testing.T, source string) []byte {
	t.Helper()
	cmd := exec.Command(testenv.Tool(t, "llvm-mc-19"), "-triple=aarch64", "-mcpu=cortex-a53", "-filetype=obj")
	var complaints strings.Builder
	cmd.Stdin, cmd.Stderr = strings.NewReader(source+"\n"), &complaints
	object, err := cmd.Output()
	if err != nil {
		t.Fatalf("llvm-mc: %v\n%.2000s", err, &complaints)
	}
	f, err := elf.NewFile(bytes.NewReader(object))
	if err != nil {
		t.Fatal(err)
	}
	text, err := f.Section(".text").Data()
	if err != nil {
		t.Fatal(err)
	}
	return text
}

func compare(t *testing.T, c *Code, lines []string) {
	t.Helper()
	got, err := c.Finish()
	want := assemble(t, strings.Join(lines, "\n"))
	if err != nil || len(got) != len(want) {
		t.Fatalf("got %d bytes and error %v, want %d bytes", len(got), err, len(want))
	}
	for i := 0; i < len(got); i += instSize {
		if g, w := got[i:i+instSize], want[i:i+instSize]; !bytes.Equal(g, w) {
			t.Fatalf("instruction %d (%s) is % x, want % x", i/instSize, lines[min(i/instSize, len(lines)-1)], g, w)
		}
	}
}

var (
	conds     = []Cond{EQ, NE, GE, LT, GT, LE}
	condNames = map[Cond]string{EQ: "eq", NE: "ne", GE: "ge", LT: "lt", GT: "gt", LE: "le"}
	elements  = map[int]string{1: "b", 2: "h", 4: "s", 8: "d", 16: "q"}
)

func pick[T any](r *rand.Rand, from ...T) T { return from[r.IntN(len(from))] }

// sample is a random instruction of some row.
type sample struct {
	*rand.Rand
	Inst
}

func (s *sample) chooseImm() {
	size := int64(s.Size)
	between := func(low, high int64) int64 { return pick(s.Rand, low, high, low+s.Int64N(high-low+1)) }
	switch table[s.Op].format {
	case shifted, scalarLeft, scalarRight:
		s.Imm = between(0, 63)
	case arithmetic:
		s.Imm = between(0, 4095) << pick(s.Rand, 0, 12)
	case conditional:
		s.Imm = int64(pick(s.Rand, conds...))
	case wide:
		s.Imm, s.Size = between(0, 0xFFFF), pick[uint8](s.Rand, 0, 2, 4, 6)
	case memory:
		if s.Scale = pick(s.Rand, 0, 0, 1, s.Size); s.Scale == 0 {
			s.Imm = pick(s.Rand, between(-256, 255), between(0, 4095)*size)
		}
	case laneMemory, lane:
		s.Imm = between(0, 16/size-1)
	case leftShift:
		s.Imm = between(0, 8*size-1)
	case rightShift:
		s.Imm = between(1, 8*size)
	}
}

// text fills in a case, and gives the instruction the operands that it names.
func (s *sample) text(pattern string) string {
	size := max(int(s.Size), 1)
	lanes := func(total, size int) string { return fmt.Sprint(total/size, elements[size]) }
	address, unscaled := "[{xn}, #{i}]", ""
	switch {
	case s.Scale == 1:
		address = "[{xn}, {xm}]"
	case s.Scale != 0:
		address = fmt.Sprintf("[{xn}, {xm}, lsl #%d]", s.logSize())
	case s.Imm < 0 || s.Imm%int64(size) != 0:
		unscaled = "u"
	}
	pattern = strings.NewReplacer("{address}", address, "{rn}", map[int]string{4: "w{n}", 8: "x{n}"}[size]).Replace(pattern)
	for name, field := range map[string]*uint8{"d": &s.D, "n": &s.Inst.N, "m": &s.M} {
		limit := 32
		if strings.Contains(pattern, "{x"+name+"}") || strings.Contains(pattern, "x{"+name+"}") || strings.Contains(pattern, "w{"+name+"}") {
			limit = 31
		}
		number := strconv.Itoa(int(*field) % limit)
		filled := strings.NewReplacer("{"+name+"}", number, "{x"+name+"}", "x"+number, "{v"+name+"}", "v"+number+"."+lanes(16, size)).Replace(pattern)
		if *field %= uint8(limit); filled == pattern {
			*field = 0
		}
		pattern = filled
	}
	if !strings.Contains(pattern, "{i}") && !strings.Contains(pattern, "{cond}") {
		s.Imm = 0
	}
	return strings.NewReplacer(
		"{i}", fmt.Sprint(s.Imm), "{cond}", condNames[Cond(s.Imm)], "{bits}", fmt.Sprint(8*s.Size), "{u}", unscaled,
		"{e}", elements[size], "{half}", lanes(8, size), "{doubled}", lanes(16, 2*size),
	).Replace(pattern)
}

func TestEveryRowHasACase(t *testing.T) {
	for op := Op(1); op < NumOps; op++ {
		if table[op].bits == 0 || cases[op] == "" {
			t.Errorf("op %d lacks a row or a case", op)
		}
	}
}

func TestEveryRowMatchesLLVM(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	var c Code
	var lines []string
	for op := Op(1); op < NumOps; op++ {
		pattern, sizes, _ := strings.Cut(cases[op], " | ")
		for size := range strings.SplitSeq(sizes, " ") {
			n, _ := strconv.Atoi(size) // 0 where there is none
			for range 64 {
				s := sample{r, Inst{Op: op, Size: uint8(n), D: uint8(r.IntN(32)), N: uint8(r.IntN(32)), M: uint8(r.IntN(32))}}
				s.chooseImm()
				lines = append(lines, s.text(pattern))
				c.Add(s.Inst)
			}
		}
	}
	compare(t, &c, lines)
}

func TestBranchesMatchLLVM(t *testing.T) {
	for _, far := range []bool{false, true} {
		c := Code{Far: far}
		start, end := c.NewLabel(), c.NewLabel()
		c.Bind(start)
		lines := []string{"start: nop"}
		c.Add(Inst{Op: NOP})
		for name, label := range map[string]Label{"start": start, "end": end} {
			c.Jump(label)
			lines = append(lines, "b "+name)
			for _, cond := range conds {
				if c.JumpIf(cond, label); far {
					lines = append(lines, "b."+condNames[cond.Not()]+" .+8", "b "+name)
				} else {
					lines = append(lines, "b."+condNames[cond]+" "+name)
				}
			}
		}
		c.Align(256)
		c.Bind(end)
		compare(t, &c, append(lines, ".balign 256", "end:"))
	}
}

func TestABranchOutOfRangeIsAnError(t *testing.T) {
	for distance, want := range map[int]error{1<<18 - 1: nil, 1 << 18: ErrTooFar} {
		var c Code
		l := c.NewLabel()
		c.JumpIf(EQ, l)
		for range distance - 1 {
			c.Add(Inst{Op: NOP})
		}
		c.Bind(l)
		if _, err := c.Finish(); !errors.Is(err, want) {
			t.Errorf("%d instructions: got %v, want %v", distance, err, want)
		}
	}
}
