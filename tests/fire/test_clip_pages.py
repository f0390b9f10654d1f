from tests.fire.scenes import write_video
from tests.fire.test_files import send


def test_a_video_with_no_time_of_recording_is_given_none(site, engineer, run_jobs, red_detector, tmp_path):
    send(engineer, ("fire.mp4", write_video(tmp_path / "a.mp4", [False] * 20 + [True] * 30).read_bytes()))
    run_jobs()
    clip = site.clips.get()
    assert clip.event.last_time == site.alerts.get().start_time == clip.uploaded_time
    page = engineer.get(clip.get_absolute_url(), follow=True).text
    assert "s into the video" in page and "Not stated" in page and "First signs" not in page
