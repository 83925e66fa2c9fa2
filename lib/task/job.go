package task

// Job is the Slurm job of an agent, a setup or a check.
type Job struct {
	ID      string `json:"id,omitzero"`
	Node    string `json:"node,omitzero"`
	Pending string `json:"pending,omitzero"` // why it has not begun
}

// PendingJob returns the job that a run waits for, or nil.
func (r *Run) PendingJob() *Job {
	if r.Job == nil || r.Job.Pending == "" {
		return nil
	}
	return r.Job
}
