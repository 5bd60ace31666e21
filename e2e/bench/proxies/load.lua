-- For wrk. With a file of permits, a body and a count, it posts until that many have been answered.
local ffi = require("ffi")
ffi.cdef("typedef struct { long s, ns; } stamp; int clock_gettime(int, stamp *); int kill(int, int); int getpid();")

local function now()
  local t = ffi.new("stamp")
  ffi.C.clock_gettime(0, t)
  return tonumber(t.s) + tonumber(t.ns) / 1e9
end

local worker
function setup(thread) worker = thread end

function init(args)
  if not args[1] then return end
  local requests, sent, answered, began = {}, 0, 0, nil
  for permit in io.lines(args[1]) do
    requests[#requests + 1] = wrk.format("POST", nil, { ["Content-Type"] = "application/json", ["Halfspan-Permit"] = permit, Host = wrk.headers.Host }, args[2])
  end
  request = function()
    sent, began = sent + 1, began or now()
    return requests[sent]
  end
  response = function()
    answered = answered + 1
    if answered == tonumber(args[3]) then
      rate = answered / (now() - began)
      wrk.thread:stop()
      ffi.C.kill(ffi.C.getpid(), 2) -- Otherwise wrk waits out its whole duration.
    end
  end
end

function done(summary, latency)
  local e = summary.errors
  local rate = worker:get("rate") or summary.requests / summary.duration * 1e6
  print(string.format("RESULT %f %f %d", rate, latency:percentile(99) / 1000, e.connect + e.read + e.write + e.status + e.timeout))
end
