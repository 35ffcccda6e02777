/* The parsed form of an expression, and what the parser, checker and evaluator share; private to
 * this folder. A tree lives in the arena that parsed it, and only the checker changes it. It is at
 * most WF_EXPR_MAX_NESTING brackets deep, so recursion over it is safe. */
#ifndef WF_LANG_EXPR_TREE_H
#define WF_LANG_EXPR_TREE_H

#include "lang/expr/expr.h"

enum {
    WF_EXPR_MAX_NESTING = 64,
    WF_EXPR_MAX_PARAMETERS = 16,
    WF_EXPR_MAX_WORK = 200 * 1000 * 1000, /* nodes that are computed, and items that are read */
    WF_EXPR_MAX_TEXT = 64 << 20,
    WF_EXPR_MAX_ITEMS = 10 * 1000 * 1000,
};

enum wf_op {
    WF_OP_OR,
    WF_OP_AND,
    WF_OP_EQUAL,
    WF_OP_UNEQUAL,
    WF_OP_AT_MOST,
    WF_OP_AT_LEAST,
    WF_OP_LESS,
    WF_OP_GREATER,
    WF_OP_IN,
    WF_OP_DEFAULT,
    WF_OP_ADD,
    WF_OP_SUBTRACT,
    WF_OP_MULTIPLY,
    WF_OP_DIVIDE,
    WF_OP_REMAINDER,
    WF_OP_COUNT
};
const char *wf_op_symbol(enum wf_op op);

/* A run of operators or of fields is one node, so a tree is only as deep as its brackets. */
enum wf_node_kind {
    WF_NODE_LITERAL,
    WF_NODE_REF,
    WF_NODE_LIST,
    WF_NODE_OBJECT,
    WF_NODE_PATH, /* a value, then the keys and indexes that are read from it in turn */
    WF_NODE_NOT,
    WF_NODE_NEGATE,
    WF_NODE_LOGIC,   /* a run of && or of || */
    WF_NODE_DEFAULT, /* a run of ?? */
    WF_NODE_BINARY,  /* a comparison, or a run of arithmetic */
    WF_NODE_CALL,
    WF_NODE_FUNCTION,  /* `x => EXPR`; its one operand is the body */
    WF_NODE_PARAMETER, /* the `x` in that body */
    WF_NODE_DEFINED,   /* a name under `define`: its arguments, then a copy of its body */
};

struct wf_operand {
    struct wf_expr_node *node;
    size_t end;        /* of its text, with any closing bracket */
    enum wf_op op;     /* that joins it to those before it */
    struct wf_str key; /* in an object */
};

struct wf_expr_node {
    enum wf_node_kind kind;
    bool in_parentheses;
    bool names_declared_field; /* it is a key that the checker found, so a value may lack it */
    bool may_be_deferred;      /* it is the `argument` of each mention of its parameter */
    const char *text;          /* of the expression, or of the definition, in which it is written */
    size_t offset, end;
    struct wf_operand *operands;
    size_t count;
    union {
        const struct wf_value *value;
        struct wf_ref *ref;
        const struct wf_function *function;
        const struct wf_definition *definition;
        /* Of a parameter: the list of calls that it is given, if that may stand in its place. */
        const struct wf_expr_node *argument;
    };
    const struct wf_regex *regex; /* of a call whose pattern is a literal */
    struct wf_ref *history;       /* of a call that reads it */
    size_t slot; /* of a parameter; or the first of the `arity` that a function or a use binds */
    int arity;

    /* What loops.h plans. */
    int level, index_level; /* a function's `level` is that of its own loop */
    uint64_t reads;         /* a bit for each level whose item it reads */
    size_t kept, index;     /* where its value and its index are kept; 0 for nowhere */
    const struct wf_expr_node *key, *sought; /* of a search, the two sides of its `==` */
};

struct wf_expr {
    struct wf_expr_node *root;
    struct wf_ref **refs;
    size_t ref_count;
    const struct wf_definition **definitions;
    size_t definition_count;
    size_t slot_count, kept_count;
    int depth, loop_depth;
};

/* Of a function, or of the use of a definition. */
static inline struct wf_expr_node *wf_node_body(const struct wf_expr_node *node) {
    return node->operands[node->count - 1].node;
}
/* What a name under `define` stands for; any other node is itself. */
static inline const struct wf_expr_node *wf_node_plain(const struct wf_expr_node *node) {
    while (node->kind == WF_NODE_DEFINED && !node->arity)
        node = wf_node_body(node);
    return node;
}
/* The function among the arguments of a call; or NULL. */
static inline struct wf_expr_node *wf_passed_function(const struct wf_expr_node *call) {
    return call->count > 1 && call->operands[1].node->kind == WF_NODE_FUNCTION
               ? call->operands[1].node
               : NULL;
}

static inline const struct wf_value *wf_node_literal(const struct wf_expr_node *node) {
    node = wf_node_plain(node);
    return node->kind == WF_NODE_LITERAL ? node->value : NULL;
}

/* faults.c: a fault reads the same whether it is found before the run or in it. */
struct wf_fault {
    const char *message, *hint; /* `hint` may be NULL */
};
void wf_expr_report(struct wf_arena *arena, struct wf_expr_problems *problems, size_t offset,
                    size_t end, struct wf_fault fault);
/* A part of the expression's text, on one line and short enough for a message. */
const char *wf_expr_excerpt(struct wf_arena *arena, const char *text, size_t offset, size_t end);
const char *wf_node_text(struct wf_arena *arena, const struct wf_expr_node *node);
/* "did you mean" or NULL. Of `names`, a list, only the strings are candidates. */
const char *wf_suggest(struct wf_arena *arena, const char *word, const struct wf_value *names);
/* The first few of `values`, with commas. */
const char *wf_list_phrase(struct wf_arena *arena, const struct wf_value *values);
struct wf_fault wf_fault_no_field(struct wf_arena *arena, const char *owner, const char *name,
                                  const struct wf_value *names);
/* `key` is NULL when only its types are known. */
struct wf_fault wf_fault_access(struct wf_arena *arena, const char *owner, unsigned owner_types,
                                const struct wf_value *key, unsigned key_types);
struct wf_fault wf_fault_operands(struct wf_arena *arena, enum wf_op op, unsigned left,
                                  unsigned right);
/* For a function of two parameters, whose item is of `types`. */
struct wf_fault wf_fault_no_pair(struct wf_arena *arena, const char *item, unsigned types);
/* "WHAT must be WANTED, not FOUND". */
struct wf_fault wf_fault_type(struct wf_arena *arena, const char *what, unsigned wanted,
                              unsigned found);

#endif
