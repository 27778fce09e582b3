// The slots that score_list leaves for score, in any order. The counters are 0 between kernels.
layout(binding = 13, std430) buffer Worklist { int listed, finished, worklist[]; };
