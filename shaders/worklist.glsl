// The slots that score_list leaves for score, in any order. Successive kernels take turns with the
// two counts, and each clears the other's.
layout(binding = 13, std430) buffer Worklist { int listed[2], worklist[]; };
