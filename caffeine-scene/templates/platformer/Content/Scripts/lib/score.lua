-- The score. A module is shared by every script that requires it, and lasts from scene to scene.
local score = { points = 0, best = storage.load("best") or 0 }

function score.add(points)
  score.points = math.max(0, score.points + points)
end

function score.reset()
  score.points = 0
end

-- `storage` keeps the best score in the player's data folder, for the next time that they play.
function score.save_if_best()
  if score.points <= score.best then return false end
  score.best = score.points
  storage.save("best", score.best)
  return true
end

return score
