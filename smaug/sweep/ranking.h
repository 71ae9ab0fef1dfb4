#pragma once

#include <set>

#include "smaug/sweep/sweep.h"

namespace smaug {

/// A design's place among others: a number for each goal, where less is better.
using Score = std::vector<double>;

/// Which designs are allowed, and what makes one better than another.
class Ranking {
 public:
  struct Goal {
    std::string key;
    bool maximise = false;
    /// The position of `key` in totalKeys().
    int figure = 0;
  };

  /// A goal is a result key, to minimise, or "max:KEY". The default goals are time, area and
  /// energy. A limit is "KEY<=NUMBER" or "KEY>=NUMBER"; "KEY=NUMBER" is the former.
  explicit Ranking(const std::vector<std::string>& goals = {},
                   const std::vector<std::string>& limits = {});

  const std::vector<Goal>& goals() const { return goals_; }
  bool hasLimits() const { return !limits_.empty(); }
  /// `figures` has a cell for each of totalKeys().
  bool allows(std::span<const std::string> figures) const;
  Score score(std::span<const std::string> figures) const;

 private:
  struct Limit {
    int figure = 0;
    double least, most;
  };

  std::vector<Goal> goals_;
  std::vector<Limit> limits_;
};

/// The scores that no other one added so far beats. Equal scores are kept once.
class ParetoFront {
 public:
  void add(const Score& score);
  bool contains(const Score& score) const { return scores_.contains(score); }

 private:
  std::set<Score> scores_;
};

}  // namespace smaug
