# The `scripts` workload of docs/performance.md: godot3-server --path . --fixed-fps 60 -s scripts.gd COUNT
# With `lua-vectors` before COUNT, it runs that workload instead.
extends SceneTree

const WARM_UP_FRAMES := 20
const FRAMES := 100

var count := int(OS.get_cmdline_args()[-1])
var workload := "lua-vectors" if "lua-vectors" in OS.get_cmdline_args() else "scripts"
var times := []
var last := 0

func _initialize():
	OS.low_processor_usage_mode_sleep_usec = 0
	var mover = preload("mover.gd") if workload == "scripts" else preload("seeker.gd")
	for _i in count:
		var sprite = mover.new()
		sprite.position = Vector2(rand_range(-640, 640), rand_range(-360, 360))
		sprite.velocity = Vector2(rand_range(-2, 2), rand_range(-2, 2))
		root.add_child(sprite)

func _idle(_delta):
	var now := OS.get_ticks_usec()
	times.append((now - last) / 1000.0)
	last = now
	if times.size() < WARM_UP_FRAMES + FRAMES:
		return
	var counted := times.slice(WARM_UP_FRAMES, times.size() - 1)
	counted.sort()
	var engine: String = "godot " + Engine.get_version_info().string
	print(JSON.print({"engine": engine, "workload": workload, "count": count, "frame_ms": counted[FRAMES / 2]}))
	quit()
