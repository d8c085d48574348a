// The passes. Each has a file of its name, and returns how many changes it made.
#pragma once

#include "core/programs/passes/editor.h"

namespace ab::programs::passes {

int remove_writes(Editor& graph);
int choose_forms(Editor& graph);
int remove_identities(Editor& graph);
int fold_constants(Editor& graph);
int share_repeats(Editor& graph);
int restore_products(Editor& graph);
int fuse_attention(Editor& graph);
int merge_views(Editor& graph);
int fold_norms(Editor& graph);
int fuse_norms(Editor& graph);
int fuse_rotary(Editor& graph);
int merge_products(Editor& graph);
int pack_weights(Editor& graph);
int fuse_activations(Editor& graph);
int fuse_elementwise(Editor& graph);
int restore_layouts(Editor& graph);
int unbox_calls(Editor& graph);

}  // namespace ab::programs::passes
