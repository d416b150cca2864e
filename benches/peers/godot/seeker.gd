extends Sprite

var target := Vector2(rand_range(-640, 640), rand_range(-360, 360))
var velocity := Vector2()

func _process(delta):
	var towards := target - position
	velocity += towards.normalized() * (400.0 * delta)
	if velocity.length() > 200.0:
		velocity = velocity.normalized() * 200.0
	position += Vector2(velocity.x * delta, velocity.y * delta)
