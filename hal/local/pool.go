package local

import (
	"runtime"
	"sync/atomic"
	"time"

	"golang.org/x/sys/cpu"

	"github.com/eyrie-ml/eyrie/internal/freelist"
)

const (
	// How long a worker spins without work before it parks.
	spinDuringRun = 2 * time.Millisecond
	spinAfterRun  = 200 * time.Microsecond
	// yieldInterval is how often a spinning worker lets other goroutines run.
	yieldInterval = 50 * time.Microsecond
	// keptScratch is the most scratch that a parked worker holds on to.
	keptScratch = 16 << 20
)

// workers is the process's one pool.
var workers pool

// A pool lends workers to teams. It lends only processors that no caller is
// using, so many runs at once each keep to their own goroutine.
type pool struct {
	processors atomic.Int32 // GOMAXPROCS when the latest run began
	busy       atomic.Int32 // callers of long runs, and seated workers
	_          cpu.CacheLinePad
	teams      freelist.List[team]
	parked     freelist.List[worker]
}

// enter counts the caller's processor as busy until leave.
func (p *pool) enter() {
	p.processors.Store(int32(runtime.GOMAXPROCS(0)))
	p.busy.Add(1)
}

func (p *pool) leave() { p.busy.Add(-1) }

func (p *pool) form(r *run) *team {
	t := p.teams.Get()
	if t == nil {
		t = &team{wake: make(chan struct{}, 1)}
	}
	t.run = r
	t.running.Store(true)
	return t
}

func (p *pool) dismiss(t *team) {
	t.run = nil
	for i := range t.widest {
		t.shares[i].step = nil
	}
	t.failure.Store(nil)
	t.running.Store(false)
	p.teams.Put(t)
}

// recruit seats a worker, if a processor is free for one.
func (p *pool) recruit(t *team, seat int) bool {
	busy := p.busy.Load()
	if busy >= p.processors.Load() || !p.busy.CompareAndSwap(busy, busy+1) {
		return false
	}
	w := p.parked.Get()
	if w == nil {
		w = &worker{postings: make(chan posting, 1)}
		go w.live(p)
	}
	t.seated[seat].Store(true)
	w.postings <- posting{t, seat}
	return true
}

func (p *pool) full() bool { return p.busy.Load() >= p.processors.Load() }

func (p *pool) crowded() bool { return p.busy.Load() > p.processors.Load() }

type posting struct {
	team *team
	seat int
}

type worker struct {
	executor
	postings chan posting
}

func (w *worker) live(p *pool) {
	for post := range w.postings {
		for post.awaitWork(p) {
			post.team.help(&w.executor, post.seat)
		}
		w.workgroup.step, w.workgroup.table = nil, nil
		if len(w.workgroup.scratch) > keptScratch {
			w.freeScratch()
		}
		post.team.seated[post.seat].Store(false)
		p.parked.Put(w)
		p.leave()
	}
}

// awaitWork spins until the seat has a share, or reports that the worker should
// leave. A share that it leaves behind is stolen.
func (post posting) awaitWork(p *pool) bool {
	share := &post.team.shares[post.seat]
	began := now()
	for yielded := began; !p.crowded(); {
		for range spinsPerCheck {
			if !share.empty() {
				return true
			}
			pause()
		}
		t := now()
		if idle := t - began; idle > spinDuringRun || idle > spinAfterRun && !post.team.running.Load() {
			break
		}
		post.team.makeWay(post.seat, t-began)
		if t-yielded > yieldInterval {
			runtime.Gosched()
			yielded = now()
		}
	}
	return false
}
