#include "shim/check/intervals.h"

#include "shim/map.h"

static bool precedes(const struct interval *a, const struct interval *b)
{
    return a->span.lo != b->span.lo ? a->span.lo < b->span.lo : (uintptr_t)a < (uintptr_t)b;
}

static struct interval *updated(struct interval *node)
{
    node->highest = node->span.hi;
    if (node->left && node->left->highest > node->highest)
        node->highest = node->left->highest;
    if (node->right && node->right->highest > node->highest)
        node->highest = node->right->highest;
    return node;
}

static void split(struct interval *tree, const struct interval *at, struct interval **before,
                  struct interval **after)
{
    if (!tree) {
        *before = *after = NULL;
    } else if (precedes(tree, at)) {
        split(tree->right, at, &tree->right, after);
        *before = updated(tree);
    } else {
        split(tree->left, at, before, &tree->left);
        *after = updated(tree);
    }
}

static struct interval *joined(struct interval *before, struct interval *after)
{
    if (!before || !after)
        return before ? before : after;
    if (before->priority > after->priority) {
        before->right = joined(before->right, after);
        return updated(before);
    }
    after->left = joined(before, after->left);
    return updated(after);
}

static struct interval *with(struct interval *tree, struct interval *node)
{
    if (!tree || node->priority > tree->priority) {
        split(tree, node, &node->left, &node->right);
        return updated(node);
    }
    struct interval **child = precedes(node, tree) ? &tree->left : &tree->right;
    *child = with(*child, node);
    return updated(tree);
}

void intervals_add(struct interval **root, struct interval *node)
{
    static uint64_t added;
    node->priority = mix(++added, 0);
    *root = with(*root, node);
}

void intervals_remove(struct interval **root, const struct interval *node)
{
    struct interval *tree = *root;
    if (tree == node) {
        *root = joined(tree->left, tree->right);
        return;
    }
    intervals_remove(precedes(node, tree) ? &tree->left : &tree->right, node);
    updated(tree);
}

size_t intervals_find(struct interval *root, struct span span, struct interval **found, size_t room)
{
    size_t count = 0;
    /* From the top down: of many interleaved spans, those that start nearby matter most. */
    for (; root && root->highest > span.lo && count < room; root = root->left) {
        if (root->span.lo >= span.hi)
            continue;
        count += intervals_find(root->right, span, found + count, room - count);
        if (count < room && root->span.hi > span.lo)
            found[count++] = root;
    }
    return count;
}
