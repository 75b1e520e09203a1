#include "mpi/task_order.hpp"

namespace strata::internal {
namespace {

class TaskList {
 public:
  TaskList(const Overlap& overlap, Directions directions)
      : overlap_(overlap), reduced_(overlap.stages), spread_(overlap.stages) {
    if (directions != Directions::back) add_forward(directions == Directions::both);
    for (Index stage = 0; directions == Directions::back && stage < overlap.shadow_buffers; ++stage)
      add_spread(stage);
    if (directions != Directions::forward) add_back();
  }

  const std::vector<Task>& tasks() const { return tasks_; }

 private:
  using Position = std::optional<Index>;

  Index add(Task task) {
    tasks_.push_back(task);
    return count_of(tasks_) - 1;
  }

  /// The buffers keep taking turns from the forward projection into the back-projection.
  Index buffer_of(Index turn) const { return turn % greater<Index>(overlap_.shadow_buffers, 1); }

  void add_forward(bool goes_back) {
    std::vector<Index> gathers;
    for (Index part = overlap_.parts - 1; part >= 0; --part)
      gathers.push_back(add({Task::gather, 0, 0, part}));
    const Index buffers = overlap_.shadow_buffers;
    for (Index stage = 0; stage < overlap_.stages; ++stage) {
      if (stage > 0) {
        add({Task::forward,
             stage,
             buffer_of(stage),
             {},
             buffers > 0 && stage >= buffers ? reduced_[stage - buffers] : Position()});
      } else if (overlap_.splits_forward) {
        for (const Index gather : gathers) add({Task::forward, 0, 0, tasks_[gather].part, gather});
      } else {
        add({Task::forward, 0, 0, {}, gathers.empty() ? Position() : gathers.back()});
      }
      if (buffers == 0) continue;
      reduced_[stage] = add({Task::reduce, stage, buffer_of(stage)});
      if (goes_back) add_spread(stage + buffers - overlap_.stages);
    }
  }

  void add_spread(Index stage) {
    if (overlap_.shadow_buffers > 0 && stage >= 0 && stage < overlap_.stages)
      spread_[stage] = add({Task::spread, stage, buffer_of(overlap_.stages + stage)});
  }

  void add_back() {
    for (Index stage = 0; stage < overlap_.stages; ++stage) {
      Task task{Task::back, stage, buffer_of(overlap_.stages + stage), {}, spread_[stage]};
      if (stage + 1 < overlap_.stages || overlap_.parts == 0) {
        add(task);
        add_spread(stage + overlap_.shadow_buffers);
        continue;
      }
      for (Index part = 0; part < overlap_.parts; ++part) {
        task.part = part;
        add(task);
        add({Task::merge, 0, 0, part});
        task.after.reset();
      }
    }
  }

  Overlap overlap_;
  std::vector<Position> reduced_;  ///< where each stage's exchanges are in the list
  std::vector<Position> spread_;
  std::vector<Task> tasks_;
};

}  // namespace

std::vector<Task> ordered_tasks(const Overlap& overlap, Directions directions) {
  return TaskList(overlap, directions).tasks();
}

}  // namespace strata::internal
