-- SPDX-License-Identifier: GPL-2.0-only
--
-- A Wireshark dissector for the Ultra Ethernet packets in themis's captures:
--
--   tshark -X lua_script:utils/uet.lua -r npu0.pcap

local uet = Proto("themis_uet", "Ultra Ethernet Transport, as themis writes it")

local REQUEST, ACK, NACK, CONTROL, REQUEST_WITH_CREDIT = 2, 8, 10, 11, 13
local TYPES = {
  [REQUEST] = "Request",
  [ACK] = "ACK",
  [NACK] = "NACK",
  [CONTROL] = "Control",
  [REQUEST_WITH_CREDIT] = "Request",
}
local CONTROLS = {[6] = "Probe", [7] = "Credit", [8] = "Credit request"}
local CODES = {"Trimmed", "Trimmed on the last hop"}

local fields = {}
local function declare(name, kind, label, ...)
  fields[name] = ProtoField[kind]("themis_uet." .. name, label, ...)
end
declare("type", "uint16", "Type", base.DEC, TYPES, 0xf800)
declare("control", "uint16", "Control", base.DEC, CONTROLS, 0x0780)
declare("marked", "bool", "Its cause had an ECN mark", 16, nil, 0x20)
declare("resent", "bool", "Sent again", 16, nil, 0x10)
declare("ack_request", "bool", "Asks for an ACK", 16, nil, 0x08)
declare("probe", "bool", "Answers a probe", 16, nil, 0x08)
declare("entropy", "uint16", "Entropy")
declare("psn", "uint32", "Packet sequence number")
declare("cumulative", "uint32", "Acknowledged up to")
declare("cause_offset", "int16", "Its cause, from there")
declare("source_context", "uint16", "Source context")
declare("destination_context", "uint16", "Destination context")
declare("credit", "uint32", "Credit, in units of 256 bytes")
declare("sack_offset", "int16", "Start of the SACK, from there")
declare("sack", "uint64", "SACK", base.HEX)
declare("received", "uint24", "Received, in units of 256 bytes")
declare("out_of_order", "uint16", "Packets out of order")
declare("code", "uint8", "Reason", base.DEC, CODES)
declare("start", "bool", "Starts its message", 8, nil, 0x01)
declare("finish", "bool", "Ends its message", 8, nil, 0x02)
declare("message", "uint16", "Message")
declare("initiator", "uint32", "Initiator")
declare("offset", "uint32", "Offset in the message")
declare("length", "uint32", "Length of the message")
declare("trimmed", "bool", "Trimmed")
declare("payload", "bytes", "Payload")
uet.fields = fields

local dscp = Field.new("ip.dsfield.dscp")

-- Each layout lists a field, its offset and its bytes.
local COMMON = {{"source_context", 8, 2}, {"destination_context", 10, 2}}
local LAYOUTS = {
  [REQUEST] = {{"resent", 0, 2}, {"ack_request", 0, 2}, {"psn", 4, 4}},
  [REQUEST_WITH_CREDIT] = {{"resent", 0, 2}, {"ack_request", 0, 2}, {"psn", 4, 4},
                           {"credit", 12, 4}},
  [ACK] = {{"marked", 0, 2}, {"resent", 0, 2}, {"probe", 0, 2}, {"cumulative", 4, 4},
           {"cause_offset", 2, 2}, {"sack_offset", 14, 2}, {"sack", 16, 8}, {"received", 27, 3},
           {"out_of_order", 30, 2}},
  [NACK] = {{"marked", 0, 2}, {"resent", 0, 2}, {"code", 2, 1}, {"psn", 4, 4}},
  [CONTROL] = {{"control", 0, 2}, {"psn", 4, 4}, {"credit", 12, 4}},
}
local SEMANTIC = {{"start", 1, 1}, {"finish", 1, 1}, {"message", 2, 2}, {"initiator", 20, 4},
                  {"offset", 36, 4}, {"length", 40, 4}}
local SEMANTIC_BYTES = 44

-- A capture may have kept only the start of a packet.
local function show(tree, buffer, layout, start)
  for _, entry in ipairs(layout) do
    if start + entry[2] + entry[3] <= buffer:len() then
      tree:add(fields[entry[1]], buffer(start + entry[2], entry[3]))
    end
  end
end

function uet.dissector(buffer, info, root)
  local kind = buffer:len() >= 12 and buffer(0, 1):bitfield(0, 5)
  if not LAYOUTS[kind] then
    return 0
  end
  local tree = root:add(uet, buffer())
  tree:add(fields.type, buffer(0, 2))
  tree:add(fields.entropy, info.src_port):set_generated()
  show(tree, buffer, LAYOUTS[kind], 0)
  show(tree, buffer, COMMON, 0)

  local name = kind == CONTROL and CONTROLS[buffer(0, 2):bitfield(5, 4)] or TYPES[kind]
  if kind == REQUEST or kind == REQUEST_WITH_CREDIT then
    local start = kind == REQUEST and 12 or 16
    local trimmed = dscp().value % 8 ~= 0
    show(tree, buffer, SEMANTIC, start)
    tree:add(fields.trimmed, trimmed):set_generated()
    if buffer:len() > start + SEMANTIC_BYTES then
      tree:add(fields.payload, buffer(start + SEMANTIC_BYTES))
    end
    name = trimmed and "Trimmed request" or name
  end
  info.cols.protocol = "UET"
  info.cols.info = string.format("%s, PSN %u", name, buffer(4, 4):uint())
  return buffer:len()
end

DissectorTable.get("udp.port"):add(4793, uet)
