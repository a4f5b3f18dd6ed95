use std::sync::atomic::Ordering::SeqCst;

use jiff::Timestamp;
use leat_engine::Timetable;
use leat_flow::Schedule;

use crate::rig::*;

fn runs_from(pattern: &str, start: &str, count: usize) -> Vec<String> {
    let timetable =
        Timetable::new(&Schedule::Cron { pattern: pattern.into(), time_zone: Some("Europe/Berlin".into()) }).unwrap();
    let first = timetable.first(start.parse::<Timestamp>().unwrap().as_millisecond());
    let times = std::iter::successors(first, |due| timetable.next(*due, due + 3));
    times.take(count).map(|time| Timestamp::from_millisecond(time).unwrap().to_string()[5..16].to_owned()).collect()
}

#[test]
fn a_daily_time_runs_once_on_the_days_when_clocks_change() {
    assert_eq!(runs_from("30 2 * * *", "2026-03-28T00:00Z", 3), ["03-28T01:30", "03-29T01:00", "03-30T00:30"]);
    assert_eq!(runs_from("30 2 * * *", "2026-10-24T00:00Z", 3), ["10-24T00:30", "10-25T00:30", "10-26T01:30"]);
}

#[test]
fn an_hourly_pattern_runs_every_real_hour_when_clocks_go_back() {
    assert_eq!(runs_from("0 * * * *", "2026-10-24T23:30Z", 3), ["10-25T00:00", "10-25T01:00", "10-25T02:00"]);
}

#[tokio::test]
async fn times_missed_while_asleep_make_one_run() {
    for (schedule, runs_at_start) in [("every = \"1 hour\"", 1), ("cron = \"0 0 29 2 *\"", 0)] {
        let rig = Rig::new(&format!("in Count; schedule = {{ {schedule} }}"), passing).await;
        rig.start_all();
        rig.until(|status| rig.calls("in") == runs_at_start && status.processors["in"].active_tasks == 0).await;
        rig.skew_millis.store(20 * 365 * 86_400_000, SeqCst);
        rig.until(|status| rig.calls("in") > runs_at_start && status.processors["in"].active_tasks == 0).await;
        assert!(rig.processor("in").next_run.unwrap() > leat_store::system_clock() + rig.skew_millis.load(SeqCst));
        assert_eq!(rig.calls("in"), runs_at_start + 1);
    }
}

#[tokio::test]
async fn a_scheduled_batch_processor_leaves_its_input_until_its_time_and_then_takes_it_all() {
    let rig = Rig::new(
        "in Count; properties.to = 1500\n bin Bin; schedule.cron = \"0 0 29 2 *\"; terminate = [\"success\"]\n in>bin",
        passing,
    )
    .await;
    rig.start_all();
    rig.until_queued("in-bin", 1500).await;
    assert_eq!(rig.processor("bin").held.flowfiles, 0);
    rig.skew_millis.store(5 * 365 * 86_400_000, SeqCst);
    rig.until(|status| status.processors["bin"].held.flowfiles == 1500).await;
}

#[tokio::test]
async fn setting_the_clock_back_does_not_stall_an_interval() {
    let rig = Rig::new("in Count; schedule.every = \"20 ms\"", passing).await;
    rig.start_all();
    rig.until(|_| rig.calls("in") >= 2).await;
    rig.skew_millis.store(-86_400_000, SeqCst);
    let calls = rig.calls("in");
    rig.until(|_| rig.calls("in") >= calls + 3).await;
}
