return { properties = { speed = 0, jump = 0, armour = 0 } }
