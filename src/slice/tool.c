#include "slice/tool.h"

mps_tool attached_tool;

void mps_attach_tool(const mps_tool *tool)
{
    attached_tool = *tool;
}
