-- Refuses a job that asks for one NVLink clique, by --comment=one-clique or by its partition, if no clique can hold it.
--
-- slurmctld holds its locks while this runs, so it starts no program and opens no connection: it reads the file that
-- `muster admit --table` writes. No nodes are chosen yet; admit-prolog checks those.

local MOST_NAMES = 10000

local function read_file(path)
  local file = io.open(path)
  if not file then return nil end
  local text = file:read("*a")
  file:close()
  return text
end

-- Read once, when Slurm loads this script.
local settings = {}
local folder = debug.getinfo(1, "S").source:match("^@(.*)/") or "."
for line in (read_file(folder .. "/muster-admit.conf") or ""):gmatch("[^\r\n]+") do
  local name, value = line:match("^%s*([%u_]+)%s*=%s*[\"']?([^%s\"']*)")
  if name then settings[name] = value end
end

local function has_word(text)
  return (" " .. (text or "") .. " "):find("[^%w_-]one%-clique[^%w_-]") ~= nil
end

local function in_listed_partition(job, partitions)
  local asked = job.partition
  for name, partition in pairs(partitions) do
    if not asked and partition.flag_default == 1 then asked = name end
  end
  local listed = "," .. (settings.MUSTER_ONE_CLIQUE_PARTITIONS or "") .. ","
  for name in (asked or ""):gmatch("[^,]+") do
    if listed:find("," .. name .. ",", 1, true) then return true end
  end
  return false
end

local function given(number)
  if number and number > 0 and number < slurm.NO_VAL then return number end
end

-- Slurm's versions write gres:gpu:8, gres/gpu:h100:8 and gres/gpu=8.
local function gpus_in(request)
  local gpus = 0
  for item in (request or ""):gmatch("[^,]+") do
    local rest = (item:gsub("^gres[:/]", "")):match("^gpu(.*)")
    if rest == "" or (rest and rest:find("^[:=]")) then gpus = gpus + (tonumber(rest:match("[:=](%d+)$") or "") or 1) end
  end
  return gpus
end

-- Adds the names that one item of a host list, such as r[1-2]n[01-04,07], stands for.
local function expand(item, names)
  local before, ranges, after = item:match("^(.-)%[(.-)%](.*)$")
  if not before then
    names[#names + 1] = item
    return
  end
  for first, last in ranges:gmatch("(%d+)%-?(%d*)") do
    for number = tonumber(first), math.min(tonumber(last) or tonumber(first), tonumber(first) + MOST_NAMES) do
      local digits = string.format("%.0f", number)
      if #names >= MOST_NAMES or #item > 1000 then return end
      expand(before .. ("0"):rep(#first - #digits) .. digits .. after, names)
    end
  end
end

local function required_nodes(job)
  local names = {}
  local list = (job.req_nodes or ""):gsub("%b[]", function(ranges) return (ranges:gsub(",", ";")) end)
  for item in list:gmatch("[^,%s]+") do expand(item, names) end
  return names
end

local function counted(number, noun)
  return string.format("%.0f %s%s", number, noun, number == 1 and "" or "s")
end

-- The line of the table for the one clique that has all those nodes; or nothing, and why.
local function clique_of(names, cliques, text)
  local line
  for _, name in ipairs(names) do
    local home = line and line.names:find(" " .. name .. " ", 1, true) and line
    for _, clique in ipairs(home and {} or cliques) do
      if clique.names:find(" " .. name .. " ", 1, true) then home = clique end
    end
    if not home then
      local _, stop = text:find("\noutside " .. name .. " ", 1, true)
      return nil, name .. " " .. (stop and text:match("[^\n]*", stop + 1) or "is unknown to the partition controller")
    elseif line and home ~= line then
      return nil, string.format("%s is in clique %s and %s in clique %s", names[1], line.name, name, home.name)
    end
    line = home
  end
  return line
end

-- Why no clique can hold the job; nothing if one can.
local function obstacle(job, text)
  local cliques = {}
  for name, nodes, gpus, list, names in text:gmatch("\nclique (%S+) (%d+) (%d+) (%S+)([^\n]*)") do
    cliques[#cliques + 1] = {name = name, nodes = tonumber(nodes), gpus = tonumber(gpus), list = list, names = names}
  end
  local required = required_nodes(job)
  local nodes = given(job.min_nodes) or 1
  -- From a list that is longer than the job, newer versions of Slurm choose.
  if #required > 0 and #required <= (given(job.max_nodes) or #required) then
    local clique, why = clique_of(required, cliques, text)
    if not clique then return why end
    cliques = {clique}
  end
  local gpus = math.max(gpus_in(job.tres_per_job), gpus_in(job.tres_per_node) * nodes,
                        gpus_in(job.tres_per_task) * (given(job.num_tasks) or 1))
  for _, clique in ipairs(cliques) do
    if clique.nodes >= nodes and clique.gpus >= gpus then return nil end
  end
  local largest = cliques[1]
  if not largest then return "there is no clique" end
  return string.format("it needs %s, and the largest clique that it can have is %s, with %s on %s",
                       gpus > largest.gpus and counted(gpus, "GPU") or counted(nodes, "node"), largest.list,
                       counted(largest.gpus, "GPU"), counted(largest.nodes, "node"))
end

function slurm_job_submit(job, partitions, _)
  if not has_word(job.comment) then
    if (settings.MUSTER_ONE_CLIQUE_PARTITIONS or "") == "" or not in_listed_partition(job, partitions) then
      return slurm.SUCCESS
    end
  end
  local text = read_file(settings.MUSTER_CLIQUE_TABLE or "")
  if text and text:find("^muster%-cliques 1\n") then
    local why = obstacle(job, text)
    if why then
      slurm.log_user("%s", "muster: the job asked for one NVLink clique and would not get it: " .. why)
      return slurm.ERROR
    end
  else
    slurm.log_info("%s", "muster: no clique table at MUSTER_CLIQUE_TABLE, so only the prolog checks this job")
  end
  if settings.MUSTER_WAIT_FOR_ONE_SWITCH == "yes" then
    job.req_switch = 1
    job.wait4switch = 365 * 24 * 3600
  end
  return slurm.SUCCESS
end

-- admit-prolog judges a job as it is when it starts.
function slurm_job_modify()
  return slurm.SUCCESS
end

return slurm.SUCCESS
