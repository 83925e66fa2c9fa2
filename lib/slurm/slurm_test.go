package slurm

import (
	"strings"
	"testing"
)

func TestOnlyAMistakeInTheRequestIsARefusal(t *testing.T) {
	for said, want := range map[string]bool{
		"srun: error: invalid partition specified: absent":                                                true,
		"srun: option '--t' is ambiguous\nTry \"srun --help\" for more information":                       true,
		"srun: error: Task launch for StepId=7.0 failed on node n1: Invalid job credential":               false,
		"srun: unrecognized option '--memory=1'\nTry \"srun --help\" for more information":                true,
		"srun: error: Unable to allocate resources: Requested node configuration is not available":        true,
		"srun: error: Unable to allocate resources: Unable to contact slurm controller (connect failure)": false,
		"srun: error: Unable to create step for job 7: Invalid job id specified":                          false,
		"srun: error: Application launch failed: Communication connection failure":                        false,
		"srun: error: QOSMaxSubmitJobPerUserLimit":                                                        false,
		"": false,
	} {
		if IsRefusal(said) != want {
			t.Errorf("%q: a refusal is %v", said, !want)
		}
	}
}

func TestComplaintLeavesOutWhatTheProgramSaid(t *testing.T) {
	stderr := "warning: a program's own line\nslurmstepd-n1: error: *** STEP 4.0 ON n1 CANCELLED DUE TO TIME LIMIT ***\nsrun: error: n1: task 0: Terminated\n"
	if got, want := Complaint(stderr), "STEP 4.0 ON n1 CANCELLED DUE TO TIME LIMIT; n1: task 0: Terminated"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestFindGoesByTheWholeName(t *testing.T) {
	listing := "ab|1|Priority\na|2|ReqNodeNotAvail, UnavailableNodes:n1\nb|3|None\n"
	for name, want := range map[string]Job{"a": {"2", "ReqNodeNotAvail, UnavailableNodes:n1"}, "b": {ID: "3"}, "c": {}} {
		if got := Find(strings.NewReader(listing), name); got != want {
			t.Errorf("%s is %v, want %v", name, got, want)
		}
	}
}
