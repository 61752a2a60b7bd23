//! Measuring processes, and keeping them on one core where the system allows it.

use std::process::Command;
use std::time::Duration;

use hopline_tests::{Process, stdout_of};
use sysinfo::{Pid, ProcessRefreshKind, ProcessesToUpdate, System};

pub fn median(figures: impl IntoIterator<Item = f64>) -> f64 {
    let mut figures = Vec::from_iter(figures);
    figures.sort_by(f64::total_cmp);
    figures[figures.len() / 2]
}

/// Of all the process's threads, user and system time together.
pub fn cpu_millis(process: &Process) -> u64 {
    inspect(process, sysinfo::Process::accumulated_cpu_time).expect("the process is running")
}

/// Runs the command, and gives the most resident memory seen in looks 5 ms apart.
pub async fn peak_megabytes(command: &mut Command) -> u64 {
    let (mut process, mut peak) = (Process::spawn(command), 0);
    while process.is_running() {
        peak = megabytes(&process).max(peak);
        tokio::time::sleep(Duration::from_millis(5)).await;
    }
    assert!(process.exit_status().await.success());
    peak
}

/// Resident memory; 0 once the process has ended.
pub fn megabytes(process: &Process) -> u64 {
    inspect(process, sysinfo::Process::memory).unwrap_or_default() / 1_000_000
}

fn inspect(process: &Process, figure: fn(&sysinfo::Process) -> u64) -> Option<u64> {
    let (mut system, id) = (System::new(), Pid::from_u32(process.id()));
    let wanted = ProcessRefreshKind::nothing().with_cpu().with_memory();
    system.refresh_processes_specifics(ProcessesToUpdate::Some(&[id]), false, wanted);
    system.process(id).map(figure)
}

fn can_pin() -> bool {
    cfg!(target_os = "linux") && std::thread::available_parallelism().is_ok_and(|cores| cores.get() > 1)
}

/// A copy of the command that runs on that core.
pub fn on_core(core: u8, command: &Command) -> Command {
    let mut copy = Command::new(if can_pin() { "taskset".as_ref() } else { command.get_program() });
    if can_pin() {
        copy.args(["--cpu-list", &core.to_string()]).arg(command.get_program());
    }
    copy.args(command.get_args()).envs(command.get_envs().filter_map(|(name, value)| Some((name, value?))));
    copy.current_dir(command.get_current_dir().unwrap_or(".".as_ref()));
    copy
}

pub fn pin_to_first_core(process: &Process) {
    if can_pin() {
        stdout_of(Command::new("taskset").args([
            "--all-tasks",
            "--pid",
            "--cpu-list",
            "0",
            &process.id().to_string(),
        ]));
    }
}
