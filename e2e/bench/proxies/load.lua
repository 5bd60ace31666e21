-- For wrk. The first argument names the load; with none, it is a plain GET.
local ffi = require("ffi")
ffi.cdef("typedef struct { long s, ns; } stamp; int clock_gettime(int, stamp *); int kill(int, int); int getpid();")

local function now()
  local t = ffi.new("stamp")
  ffi.C.clock_gettime(0, t)
  return tonumber(t.s) + tonumber(t.ns) / 1e9
end

local function post(path, body, name, value)
  return wrk.format("POST", path, { ["Content-Type"] = "application/json", Host = wrk.headers.Host, [name] = value }, body)
end

local loads = {}

-- The same checked write, again and again.
function loads.checks(body)
  local one = post("/write", body, "Authorization", "Bearer agent")
  request = function() return one end
end

-- Each line of the file is a permit and its body. It ends when count have been answered.
function loads.writes(file, count)
  local requests, sent, answered, began = {}, 0, 0, nil
  for line in io.lines(file) do
    local permit, body = line:match("(%S+) (.*)")
    requests[#requests + 1] = post("/write", body, "Halfspan-Permit", permit)
  end
  request = function()
    sent, began = sent + 1, began or now()
    return requests[sent]
  end
  response = function()
    answered = answered + 1
    if answered == tonumber(count) then
      finished, seconds = answered, now() - began
      wrk.thread:stop()
      ffi.C.kill(ffi.C.getpid(), 2) -- Otherwise wrk waits out its whole duration.
    end
  end
end

-- Asks for a decision, and sends the write that it allows. Only the writes count.
function loads.calls(credential, delegation)
  local allowed, asked, run, padding = {}, 0, string.format("%020.6f", now()), string.rep("0", 200)
  finished, denied = 0, 0
  request = function()
    asked = asked + 1
    return table.remove(allowed) or post("/.halfspan/v1/decisions",
      string.format('{"delegation":"%s","operation":"write","inputs":{"note":"%s%025d%s"}}', delegation, run, asked, padding), "Authorization", "Bearer " .. credential)
  end
  response = function(_, _, body)
    if body:sub(1, 1) ~= "{" then
      finished = finished + 1
      return
    end
    local permit, note = body:match('"permit":"([^"]+)".*note\\":\\"([%d.]+)')
    if permit then
      allowed[#allowed + 1] = post("/write", '{"note":"' .. note .. '"}', "Halfspan-Permit", permit)
    else
      denied = denied + 1
    end
  end
end

local worker
function setup(thread) worker = thread end

function init(args)
  if args[1] then loads[args[1]](args[2], args[3]) end
end

function done(summary, latency)
  local e = summary.errors
  local finished = worker:get("finished") or summary.requests
  print(string.format("RESULT %d %f %f %d", finished, worker:get("seconds") or summary.duration / 1e6, latency:percentile(99) / 1000,
    e.connect + e.read + e.write + e.status + e.timeout + (worker:get("denied") or 0)))
end
