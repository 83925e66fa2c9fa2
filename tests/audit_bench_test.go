package tests

import (
	"fmt"
	"syscall"
	"testing"
	"time"
)

// BenchmarkFailingCheck times the disapproval of a run, in a repository of 2,000 files, beside
// one clone and the check with its one retry.
func BenchmarkFailingCheck(b *testing.B) {
	const check = "sleep 1; exit 1"
	s := newSandbox(b)
	s.agent("echo work >work")
	for i := range 2000 {
		s.write(fmt.Sprintf("project/%d/%d.txt", i%50, i), fmt.Sprintf("%02000d\n", i))
	}
	s.write("task.json", fmt.Sprintf(`{"id": "t", "brief": "Work", "done_when": [{"run": %q}]}`, check))
	s.sh("git add -A && git commit -qm files && spawn ../task.json | control wait")
	compare(b, 5, func(int) time.Duration {
		return s.time(`audit-run t --again 2>&1 | grep -q 'disapproved.*exited with status 1'`)
	}, func(int) time.Duration {
		return s.time(fmt.Sprintf(`git clone -q --shared . ../clone; (%s); (%[1]s); rm -rf ../clone`, check))
	})
}

// manyFiles is a line of sh that writes that many hundreds of files, with paths of about 100 bytes.
func manyFiles(hundreds int) string {
	return fmt.Sprintf(`for n in $(seq %d); do dir=vendor/$(printf %%085d $n); mkdir -p $dir; seq ${n}000 ${n}099 | split -l 1 - $dir/file; done`, hundreds)
}

// BenchmarkAuditMemory reports the peak memory of a whole audit of changes of several shapes: that of
// audit-run itself when its auditor is asked a second time, and that of the largest git that it ran.
func BenchmarkAuditMemory(b *testing.B) {
	for _, shape := range []struct{ name, work string }{
		{"25MB-file", "seq 3260000 >big"},
		{"259MB-file", "seq 30000000 >big"},
		{"20-files-of-4MB", `for n in $(seq 20); do seq -f "line %g of the generated file $n" 110000 >part$n; done`},
		{"4MB-line", `seq 580000 | tr '\n' , >line`},
		{"most-files", manyFiles(199)},
		{"most-files-in-two-commits", manyFiles(198) + "; git add -A; git commit -qm first; echo more >more"},
	} {
		b.Run(shape.name, func(b *testing.B) {
			s := newSandbox(b)
			s.needs("split")
			s.agent(`case $(cat) in
				*"cannot be accepted"*) quote="the work is here"; grep VmHWM /proc/$PPID/status >"$WORK/peak" ;;
				*"You are the auditor"*) quote="found nowhere at all" ;;
				*) echo "the work is here" >work; ` + shape.work + `; exit ;;
				esac
				echo "{\"verdict\": \"approved\", \"items\": [{\"item\": 1, \"met\": true, \"quote\": \"$quote\"}]}"`)
			s.sh(`echo '{"id": "t", "brief": "Work", "done_when": {"run": "test -f work"}}' | spawn | control wait`)
			audit := s.command("audit-run t")
			began := time.Now()
			s.must(audit.Run())
			b.ReportMetric(time.Since(began).Seconds(), "s")
			var own float64
			_, err := fmt.Sscanf(s.sh("cat ../peak"), "VmHWM: %f", &own)
			s.must(err)
			b.ReportMetric(own/1024, "MiB")
			b.ReportMetric(float64(audit.ProcessState.SysUsage().(*syscall.Rusage).Maxrss)/1024, "MiB-with-git")
		})
	}
}
