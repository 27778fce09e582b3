// What every shader starts with.
#extension GL_EXT_control_flow_attributes : require

#define IN(slot, type, name) layout(binding = slot, std430) readonly buffer name##Block { type name[]; }
#define OUT(slot, type, name) layout(binding = slot, std430) writeonly buffer name##Block { type name[]; }
#define INOUT(slot, type, name) layout(binding = slot, std430) buffer name##Block { type name[]; }

// groupIndex numbers the workgroups of a grid made by spread, which may hold a few too many.
int groupIndex() { return int(gl_WorkGroupID.y * gl_NumWorkGroups.x + gl_WorkGroupID.x); }

#define ceilDiv(a, b) (((a) + (b) - 1) / (b))
